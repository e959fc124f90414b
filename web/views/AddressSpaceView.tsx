import { groups } from "d3-array";
import type { Segment } from "../data/responses";
import { pushRoute, useRoute } from "../state/route";
import type { Scope, ViewProps } from "../state/scope";
import { createAmountColumn, createTextColumn, FLEXIBLE_WIDTH } from "../ui/columns";
import { ViewBar } from "../ui/controls";
import { getBaseName, formatCssPercent } from "../ui/format";
import { Column, Grid } from "../ui/Grid";
import { Loader } from "../ui/Loader";
import { NoRows } from "../ui/Notes";

function PageMap({ segment: { pages, size }, pageBytes }: { segment: Segment; pageBytes: number }) {
  const pageCount = size / pageBytes;
  return (
    <span className="page-map">
      {pages?.map(({ first, count }) => (
        <span
          key={first}
          style={{
            left: formatCssPercent(first, pageCount),
            width: formatCssPercent(count, pageCount),
          }}
        />
      ))}
    </span>
  );
}

const createColumns = (pageBytes: number): Column<Segment>[] => [
  createTextColumn("Address", "132px", ({ start }) => start, "code"),
  createAmountColumn("Size", "bytes", ({ size }) => size),
  createTextColumn("Mode", "60px", ({ access }) => access, "code"),
  createAmountColumn("Resident", "count", ({ resident }) => resident),
  createAmountColumn("Referenced", "count", ({ referenced }) => referenced),
  createAmountColumn("Modified", "count", ({ modified }) => modified),
  {
    title: "Modified pages",
    width: "minmax(160px, 1fr)",
    renderCell: (segment) => <PageMap segment={segment} pageBytes={pageBytes} />,
  },
  {
    ...createTextColumn("Segment", FLEXIBLE_WIDTH, ({ name }) => name),
    renderCell: ({ name }) =>
      name ? (
        <span title={name}>{getBaseName(name)}</span>
      ) : (
        <span className="muted">anonymous</span>
      ),
  },
];

async function loadSnapshots({ profile, selection }: Scope) {
  const report = await profile.executeQuery("address_space", { time: selection.time });
  const getSnapshotName = ({ experiment, sample, pid }: Segment) =>
    `Sample ${profile.formatQualifiedNumber(experiment, sample)}, process ${pid}`;
  return {
    report,
    columns: createColumns(profile.run.page_bytes),
    snapshots: groups(report.rows, getSnapshotName),
  };
}

export function AddressSpaceView({ scope }: ViewProps) {
  const { tab } = useRoute();
  return (
    <Loader loadValue={loadSnapshots} input={scope}>
      {({ report, columns, snapshots }) => {
        const [snapshotName, segments] =
          snapshots.find(([name]) => name === tab) ?? snapshots[0] ?? [];
        return (
          <>
            <ViewBar title="Address space">
              {segments && (
                <>
                  <select
                    aria-label="Sample"
                    value={snapshotName}
                    onChange={(event) => pushRoute({ tab: event.target.value })}
                  >
                    {snapshots.map(([name]) => (
                      <option key={name}>{name}</option>
                    ))}
                  </select>
                  <span className="muted">
                    The segments at the end of the sample interval, with counts of their{" "}
                    {scope.profile.run.page_bytes / 1024} KiB pages.
                  </span>
                </>
              )}
            </ViewBar>
            {segments ? (
              <Grid label="Segments" rows={segments} columns={columns} />
            ) : (
              <NoRows
                report={report}
                fallback="No sample in the selection has address space data"
              />
            )}
          </>
        );
      }}
    </Loader>
  );
}
