import { useEffect } from "react";
import { Console } from "./Console";
import { Controls } from "./Controls";
import { Charts } from "./Charts";
import { Launcher } from "./Launcher";
import { useSessionField } from "./session";

export function Collector() {
  const { status, shellLog, targetLog, snapshots } = useSessionField((session) => session);
  useEffect(() => {
    document.title = "Collector · perfdbg";
  }, []);
  if (!status) return null;
  return (
    <>
      <Controls status={status} />
      <main className="scroll-pane collector" data-view="collector">
        <Launcher status={status} />
        <Charts snapshots={snapshots} isHeapTraced={status.data.heaptrace} />
        <Console shellLog={shellLog} targetLog={targetLog} />
      </main>
    </>
  );
}
