import type { Unit } from "../data/responses";
import type { Scope, ViewProps } from "../state/scope";
import { Amount } from "../ui/Amount";
import { Card, PropertyList, ViewBar } from "../ui/controls";
import { Loader } from "../ui/Loader";
import { Notes } from "../ui/Notes";

const STATISTIC_GROUPS: Record<string, [name: string, title: string, unit?: Unit][]> = {
  Time: [
    ["user", "User CPU time", "seconds"],
    ["system", "System CPU time", "seconds"],
    ["trap", "Trap time", "seconds"],
  ],
  Scheduling: [
    ["voluntary_switches", "Voluntary context switches"],
    ["involuntary_switches", "Involuntary context switches"],
    ["signals", "Signals handled"],
  ],
  Memory: [
    ["resident", "Largest resident size", "bytes"],
    ["working_set", "Largest working set", "bytes"],
    ["minor_faults", "Minor page faults"],
    ["major_faults", "Major page faults"],
    ["swaps", "Process swaps"],
  ],
  "Input and output": [
    ["chars_in", "Read", "bytes"],
    ["chars_out", "Written", "bytes"],
    ["read_calls", "Read system calls"],
    ["write_calls", "Write system calls"],
    ["blocks_in", "Input blocks"],
    ["blocks_out", "Output blocks"],
    ["messages_sent", "Messages sent"],
    ["messages_received", "Messages received"],
  ],
};

async function loadStatistics({ profile, selection }: Scope) {
  const { rows, isUnfiltered } = await profile.executeQuery("statistics", { time: selection.time });
  return { isUnfiltered, values: new Map(rows.map(({ name, value }) => [name, value])) };
}

export function StatisticsView({ scope }: ViewProps) {
  return (
    <>
      <ViewBar title="Statistics">
        <span className="muted">
          The counters are per process and per sample interval. Those that Linux lacks are n/a.
        </span>
      </ViewBar>
      <Loader loadValue={loadStatistics} input={scope}>
        {({ isUnfiltered, values }) => (
          <div className="scroll-pane">
            <Notes report={{ notes: [], isUnfiltered }} />
            <div className="cards statistics">
              {Object.entries(STATISTIC_GROUPS).map(([group, statistics]) => (
                <Card key={group} title={group}>
                  <PropertyList
                    properties={statistics.map(([name, title, unit = "count"]) => [
                      title,
                      <Amount key={name} value={values.get(name) ?? null} unit={unit} />,
                    ])}
                  />
                </Card>
              ))}
            </div>
          </div>
        )}
      </Loader>
    </>
  );
}
