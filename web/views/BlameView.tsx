import type { HeapRow } from "../data/responses";
import type { Scope, ViewProps } from "../state/scope";
import { AmountBar } from "../ui/Amount";
import {
  createAmountColumn,
  createBarColumn,
  createTextColumn,
  FLEXIBLE_WIDTH,
} from "../ui/columns";
import { Tabs, useTab, ViewBar } from "../ui/controls";
import { Column, Grid } from "../ui/Grid";
import { LocationLink } from "../ui/Link";
import { Loader } from "../ui/Loader";
import { NoRows } from "../ui/Notes";
import { SplitPane } from "../ui/SplitPane";

const TABS: Record<string, { title: string; columnTitle: string }> = {
  types: { title: "Types", columnTitle: "Type" },
  class: { title: "By class", columnTitle: "Class or namespace" },
  file: { title: "By file", columnTitle: "Source file" },
  object: { title: "By object", columnTitle: "Load object" },
};

const sortRowsByBytes = (rows: HeapRow[]) => [...rows].sort((a, b) => b.bytes - a.bytes);

async function loadAllocations({ profile, selection }: Scope, tab: string) {
  const [report, { total }] = await Promise.all([
    profile.executeQuery(tab === "types" ? tab : `blame by ${tab}`, selection),
    profile.loadTotal("balloc", selection),
  ]);
  const columns: Column<HeapRow>[] = [
    createBarColumn("Allocated", "bytes", total, (row) => row.bytes),
    createAmountColumn("Blocks", "count", (row) => row.blocks),
    createAmountColumn("At peak", "bytes", (row) => row.bpeak),
    createAmountColumn("Not freed", "bytes", (row) => row.binuse),
    createAmountColumn("Leaked", "bytes", (row) => row.bleak),
    createTextColumn(TABS[tab].columnTitle, FLEXIBLE_WIDTH, (row) => row.name, "code"),
  ];
  return { report, total, columns, rows: sortRowsByBytes(report.rows) };
}

function Methods({ parentRow, total }: { parentRow: HeapRow; total: number | null }) {
  return (
    <>
      <h3 className="name">{parentRow.name}</h3>
      <ol className="top-list">
        {sortRowsByBytes(parentRow.methods?.length ? parentRow.methods : [parentRow]).map(
          ({ name, bytes }, index) => (
            <li key={index}>
              <AmountBar value={bytes} unit="bytes" total={total} />
              <LocationLink
                location={{ function: name, file: null, line: null }}
                name={name.replace(`${parentRow.name}::`, "")}
                metric="balloc"
              />
            </li>
          ),
        )}
      </ol>
    </>
  );
}

function AllocationTable({
  report,
  total,
  ...gridProps
}: Awaited<ReturnType<typeof loadAllocations>>) {
  if (gridProps.rows.length === 0)
    return <NoRows report={report} fallback="Nothing was allocated in the selection" />;
  if (!gridProps.rows.some(({ methods }) => methods?.length))
    return <Grid label="Allocations" {...gridProps} />;
  return (
    <SplitPane
      label="Allocations"
      {...gridProps}
      getRowId={({ name }) => name}
      renderDetails={(row) => <Methods parentRow={row} total={total} />}
    />
  );
}

export function BlameView({ scope }: ViewProps) {
  const tab = useTab(TABS, "types");
  return (
    <>
      <ViewBar title="Types and blame">
        <Tabs tabs={TABS} currentTab={tab} />
        {tab !== "types" && (
          <span className="muted">An allocation counts once for each {tab} on its stack.</span>
        )}
      </ViewBar>
      <Loader loadValue={loadAllocations} input={scope} argument={tab}>
        {(allocationData) => <AllocationTable {...allocationData} />}
      </Loader>
    </>
  );
}
