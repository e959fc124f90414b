import type { CallTree } from "../data/callTree";
import type { Scope, ViewProps } from "../state/scope";
import { createAmountColumn, createBarColumn, FLEXIBLE_WIDTH } from "../ui/columns";
import { Tabs, useTab, ViewBar } from "../ui/controls";
import { formatCount, formatAmount, formatExactAmount } from "../ui/format";
import type { Column } from "../ui/Grid";
import { LineLink, convertLineToLocation, convertLocationToRoute } from "../ui/Link";
import { Loader } from "../ui/Loader";
import { NoEvents } from "../ui/Notes";
import { SplitPane } from "../ui/SplitPane";
import { Histograms } from "./Histograms";

/** For each tab, `metric` sorts the stacks, and `blockMetric` counts their blocks. */
const TABS: Record<string, { title: string; metric?: string; blockMetric?: string }> = {
  leaks: { title: "Leaked", metric: "bleak", blockMetric: "leak" },
  allocs: { title: "Allocated", metric: "balloc", blockMetric: "alloc" },
  inuse: { title: "Not freed", metric: "binuse", blockMetric: "inuse" },
  peak: { title: "At the peak", metric: "bpeak" },
  temporary: { title: "Temporary", metric: "temp" },
  sizes: { title: "Sizes and lifetimes" },
};

/** Formats enough callers to distinguish stacks that allocate on the same line. */
function formatCallers(tree: CallTree, traceId: number): string {
  const lines = tree.getStackLines(traceId);
  const firstIndex = lines.indexOf(tree.getUserLine(traceId)) + 1;
  return lines
    .slice(firstIndex, firstIndex + 8)
    .map(({ func }) => func.shortName)
    .join(" ← ");
}

async function loadStacks({ profile, selection }: Scope, tab: string) {
  const { metric = "", blockMetric } = TABS[tab];
  const [tree, primaryData, blockData] = await Promise.all([
    profile.loadCallTree(),
    profile.loadMetricData("stacks", metric, selection),
    blockMetric ? profile.loadMetricData("stacks", blockMetric, selection) : undefined,
  ]);
  const columns: Column<number>[] = [
    createBarColumn(
      primaryData.metric.title,
      primaryData.metric.unit,
      primaryData.total,
      (traceId) => primaryData.vector.getValue(traceId),
    ),
    ...(blockData
      ? [
          createAmountColumn("Blocks", "count", (traceId: number) =>
            blockData.vector.getValue(traceId),
          ),
        ]
      : []),
    {
      title: "Allocated at",
      width: FLEXIBLE_WIDTH,
      renderCell: (traceId) => <LineLink line={tree.getUserLine(traceId)} metric={metric} />,
    },
    {
      title: "Called from",
      width: "minmax(110px, 1fr)",
      cellClass: "muted",
      renderCell: (traceId) => formatCallers(tree, traceId),
    },
  ];
  return { tree, primaryData, blockData, columns, stacks: primaryData.vector.rankKeys() };
}

function StackTable({
  tree,
  primaryData,
  blockData,
  columns,
  stacks,
}: Awaited<ReturnType<typeof loadStacks>>) {
  if (stacks.length === 0) return <NoEvents total={primaryData} />;
  const { name: metric, unit } = primaryData.metric;
  const formatBlockSuffix = (count?: number | null) =>
    count ? ` in ${formatCount(count, "block")}` : "";
  return (
    <>
      <SplitPane
        label="Stacks"
        rows={stacks}
        columns={columns}
        getRowId={String}
        getRoute={(traceId) => ({
          ...convertLocationToRoute(convertLineToLocation(tree.getUserLine(traceId))),
          metric,
        })}
        renderDetails={(traceId) => (
          <>
            <h3>
              {unit === "count"
                ? formatCount(primaryData.vector.getValue(traceId), "block")
                : formatExactAmount(primaryData.vector.getValue(traceId), unit)}
              {formatBlockSuffix(blockData?.vector.getValue(traceId))}
            </h3>
            <ol className="stack">
              {tree.getStackLines(traceId).map((line, index) => (
                <li key={index}>
                  <LineLink line={line} metric={metric} />
                </li>
              ))}
            </ol>
          </>
        )}
      />
      <p className="view-footer">
        Total: {formatAmount(primaryData.total, unit)}
        {unit === "count" ? " blocks" : formatBlockSuffix(blockData?.total)}, from{" "}
        {formatCount(stacks.length, "stack")}.
      </p>
    </>
  );
}

export function HeapView({ scope }: ViewProps) {
  const tab = useTab(
    TABS,
    Object.keys(TABS).find((name) => TABS[name].metric === scope.metric) ?? "allocs",
  );
  return (
    <>
      <ViewBar title="Leaks and allocations">
        <Tabs tabs={TABS} currentTab={tab} />
      </ViewBar>
      {TABS[tab].metric ? (
        <Loader loadValue={loadStacks} input={scope} argument={tab}>
          {(stackData) => <StackTable {...stackData} />}
        </Loader>
      ) : (
        <Histograms scope={scope} />
      )}
    </>
  );
}
