import type { CodeFunction } from "../data/codeCatalog";
import { Attribution } from "../data/metricVector";
import { pushRoute, useRoute } from "../state/route";
import type { Scope, ViewProps } from "../state/scope";
import { createAmountColumn, createFunctionColumns, createBarColumn } from "../ui/columns";
import { AmountBar } from "../ui/Amount";
import { ViewBar } from "../ui/controls";
import { Grid } from "../ui/Grid";
import { Loader } from "../ui/Loader";
import { resolveFunction } from "./resolveFunction";

interface CallEdge {
  func: CodeFunction;
  callKey: number;
}

async function loadCalls(scope: Scope, functionId: string | undefined) {
  const { profile, metric, selection } = scope;
  const [func, { callers, callees }, metricData, functionData] = await Promise.all([
    resolveFunction(scope, functionId),
    profile.executeQuery("calls"),
    profile.loadColumnData("calls", metric, selection),
    profile.loadMetricData("functions", metric, selection),
  ]);
  function buildGridProps(
    title: string,
    selfKeys: number[],
    otherKeys: number[],
    attribution: Attribution,
  ) {
    const rows: CallEdge[] = [];
    selfKeys.forEach((key, callKey) => {
      if (
        key === func.key &&
        metricData.some(({ vector }) => vector.getValue(callKey, attribution))
      )
        rows.push({ func: profile.codeCatalog.functions[otherKeys[callKey]], callKey });
    });
    rows.sort(
      (a, b) =>
        metricData[0].vector.getValue(b.callKey, attribution) -
        metricData[0].vector.getValue(a.callKey, attribution),
    );
    const metricColumns = metricData.map(
      ({ metric: { title: name, unit }, vector, total }, index) => {
        const getValue = ({ callKey }: CallEdge) =>
          total === null ? null : vector.getValue(callKey, attribution);
        return index
          ? createAmountColumn(name, unit, getValue)
          : createBarColumn(name, unit, total, getValue);
      },
    );
    return {
      label: title,
      rows,
      columns: [...metricColumns, ...createFunctionColumns(title, (row: CallEdge) => row.func)],
    };
  }
  return {
    func,
    functionData,
    callerGrid: buildGridProps("Callers", callees, callers, Attribution.FromCaller),
    calleeGrid: buildGridProps("Callees", callers, callees, Attribution.ToCallee),
  };
}

const selectFunction = ({ func }: CallEdge) => pushRoute({ function: func.id });

export function CallsView({ scope }: ViewProps) {
  return (
    <>
      <ViewBar title="Callers and callees">
        <span className="muted">
          Each row shows the value attributed to that call. Click a row to select its function.
        </span>
      </ViewBar>
      <Loader loadValue={loadCalls} input={scope} argument={useRoute().function}>
        {({ func, functionData: { vector, total, metric }, callerGrid, calleeGrid }) => (
          <div className="calls">
            <Grid {...callerGrid} onOpen={selectFunction} opensOnClick />
            <div className="current-function">
              <span className="name" title={func.name}>
                {func.name}
              </span>
              {[Attribution.Inclusive, Attribution.Exclusive].map((attribution) => (
                <span key={attribution} className="metric-value">
                  {attribution === Attribution.Inclusive ? "Inclusive" : "Exclusive"}
                  <AmountBar
                    value={total === null ? null : vector.getValue(func.key, attribution)}
                    unit={metric.unit}
                    total={total}
                  />
                </span>
              ))}
            </div>
            <Grid {...calleeGrid} onOpen={selectFunction} opensOnClick />
          </div>
        )}
      </Loader>
    </>
  );
}
