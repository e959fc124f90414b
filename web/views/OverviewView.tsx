import { max } from "d3-array";
import type { OverviewRow } from "../data/responses";
import type { Scope, ViewProps } from "../state/scope";
import { selectSample } from "../timeline/axes";
import { createAmountColumn, createTextColumn } from "../ui/columns";
import { ViewBar } from "../ui/controls";
import { Column, Grid } from "../ui/Grid";
import { Loader } from "../ui/Loader";
import { NoRows } from "../ui/Notes";
import { StateBar, StateLegend, THREAD_STATES } from "../ui/states";

async function loadOverview({ profile, selection }: Scope) {
  const report = await profile.executeQuery("overview", selection);
  const { rows } = report;
  const maxTotalTime = max(rows, ({ total }) => total) ?? 0;
  const getStateTime = (row: OverviewRow, state: string) => row[state] as number;
  const columns: Column<OverviewRow>[] = [
    createTextColumn(
      "Sample",
      "72px",
      ({ experiment, number }) => profile.formatQualifiedNumber(experiment, number),
      "number",
    ),
    createAmountColumn("Start", "seconds", ({ start }) => start),
    ...(rows.some(({ label }) => label)
      ? [createTextColumn("Label", "120px", ({ label }: OverviewRow) => label)]
      : []),
    {
      title: "Time of all threads",
      width: "minmax(120px, 1fr)",
      renderCell: (row) => (
        <StateBar
          profile={profile}
          stateSeconds={THREAD_STATES.map((state) => getStateTime(row, state))}
          totalTime={maxTotalTime}
        />
      ),
    },
    ...["total", ...THREAD_STATES]
      .filter((state) => rows.some((row) => getStateTime(row, state)))
      .map((state) =>
        createAmountColumn(profile.getMetric(state).title, "seconds", (row: OverviewRow) =>
          getStateTime(row, state),
        ),
      ),
  ];
  return { report, columns };
}

export function OverviewView({ scope }: ViewProps) {
  return (
    <>
      <ViewBar title="Overview by sample">
        <span className="spacer" />
        <StateLegend profile={scope.profile} />
      </ViewBar>
      <Loader loadValue={loadOverview} input={scope}>
        {({ report, columns }) =>
          report.rows.length ? (
            <Grid
              label="Samples"
              rows={report.rows}
              columns={columns}
              onOpen={(row) => selectSample(scope, row)}
            />
          ) : (
            <NoRows report={report} fallback="The selection has no sample" />
          )
        }
      </Loader>
    </>
  );
}
