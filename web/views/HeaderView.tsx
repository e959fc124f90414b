import type { ReactNode } from "react";
import type { Responses, Process } from "../data/responses";
import type { Profile } from "../data/profile";
import type { ViewProps } from "../state/scope";
import { createAmountColumn, createTextColumn, FLEXIBLE_WIDTH } from "../ui/columns";
import { Card, PropertyList, ViewBar } from "../ui/controls";
import { getBaseName, capitalizeText, formatAmount } from "../ui/format";
import { Column, Grid } from "../ui/Grid";
import { Loader } from "../ui/Loader";
import { Notes } from "../ui/Notes";

type Header = Responses["header"]["rows"][number];

const RUN_FIELDS = [
  "command",
  "comment",
  "directory",
  "started",
  "duration",
  "ending",
  "pid",
  "attached",
  "host",
  "kernel",
  "cpus",
];
const RECORDING_FIELDS = [
  "experiment",
  "state",
  "data",
  "sync_threshold",
  "breakpoints",
  "archive",
  "processes",
  "threads",
  "samples",
  "lost_events",
  "heap_untraced",
  "warnings",
  "recorded_by",
];

const FIELD_TITLES: Record<string, string> = {
  cpus: "CPUs",
  archive: "Archived",
  sync_threshold: "Lock wait threshold",
  heap_untraced: "Untraced heap",
};

function listProperties(header: Header, keys: string[]): [string, ReactNode][] {
  return keys.flatMap((key): [string, ReactNode][] => {
    let value = header[key] ?? null;
    if (value === null) return [];
    if (typeof value === "boolean") value = value ? "yes" : "no";
    if (key === "duration" || key === "sync_threshold")
      value = formatAmount(value as number, "seconds");
    return [[FIELD_TITLES[key] ?? capitalizeText(key.replace("_", " ")), value]];
  });
}

const PROCESS_COLUMNS: Column<Process>[] = [
  createTextColumn("Pid", "84px", ({ pid }) => pid, "number"),
  createTextColumn("Parent", "84px", ({ parent }) => parent, "number"),
  createAmountColumn("Start", "seconds", ({ start }) => start),
  createAmountColumn("End", "seconds", ({ end }) => end),
  createAmountColumn("Threads", "count", ({ threads }) => threads),
  createTextColumn("Termination", "140px", ({ ending }) => ending),
  createTextColumn("Command", FLEXIBLE_WIDTH, ({ command }) => command, "code"),
];

const loadHeaders = (profile: Profile) =>
  Promise.all([profile.executeQuery("header"), profile.executeQuery("processes")]);

export function HeaderView({ scope }: ViewProps) {
  return (
    <>
      <ViewBar title="Experiment" />
      <Loader loadValue={loadHeaders} input={scope.profile}>
        {([headers, processes]) => (
          <div className="scroll-pane">
            {headers.rows.map((header, index) => (
              <div key={index} className="cards">
                <Card
                  title={
                    headers.rows.length > 1
                      ? `Run in ${getBaseName(String(header.experiment))}`
                      : "Run"
                  }
                >
                  <PropertyList properties={listProperties(header, RUN_FIELDS)} />
                </Card>
                <Card title="Recording">
                  <PropertyList properties={listProperties(header, RECORDING_FIELDS)} />
                </Card>
              </div>
            ))}
            <Card title="Processes">
              <Grid label="Processes" rows={processes.rows} columns={PROCESS_COLUMNS} />
            </Card>
            <Notes report={headers} />
          </div>
        )}
      </Loader>
    </>
  );
}
