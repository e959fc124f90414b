import type { ThreadRow } from "../data/responses";
import { Scope, toggleThread, ViewProps } from "../state/scope";
import { Timeline } from "../timeline/Timeline";
import { createAmountColumn, createTextColumn } from "../ui/columns";
import { ViewBar } from "../ui/controls";
import { Column, Grid } from "../ui/Grid";
import { Loader } from "../ui/Loader";
import { StateLegend } from "../ui/states";

async function loadThreads({ profile, selection }: Scope) {
  const { rows } = await profile.executeQuery("threads", selection);
  const metrics = profile.run.rows.filter(({ name }) => rows.length && name in rows[0]);
  const columns: Column<ThreadRow>[] = [
    createTextColumn(
      "Thread",
      "70px",
      ({ experiment, number }) => profile.formatQualifiedNumber(experiment, number),
      "number",
    ),
    createTextColumn("Name", "160px", ({ name }) => name),
    createTextColumn("LWP", "84px", ({ lwp }) => lwp, "number"),
    ...metrics.map(({ name, title, unit }) =>
      createAmountColumn(
        title,
        unit === "nanoseconds" ? "seconds" : unit,
        (row: ThreadRow) => row[name] as number | null,
      ),
    ),
  ];
  return {
    rows: [...rows].sort((a, b) => a.experiment - b.experiment || a.number - b.number),
    columns,
  };
}

export function TimelineView({ scope }: ViewProps) {
  return (
    <>
      <ViewBar title="Timeline">
        <span className="spacer" />
        <StateLegend profile={scope.profile} />
      </ViewBar>
      <Timeline scope={scope} isExpanded />
      <Loader loadValue={loadThreads} input={scope}>
        {(threadData) => (
          <Grid
            label="Threads"
            {...threadData}
            onOpen={({ number }) => toggleThread(scope, number)}
          />
        )}
      </Loader>
    </>
  );
}
