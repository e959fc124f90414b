import type { MetricVector } from "../data/metricVector";
import { FlameCanvas } from "../flame/FlameCanvas";
import { FlameGraph } from "../flame/model";
import { pushRoute, useRoute } from "../state/route";
import type { Scope, ViewProps } from "../state/scope";
import { Search, Switch, ViewBar } from "../ui/controls";
import { getBaseName } from "../ui/format";
import { Loader } from "../ui/Loader";
import { NoEvents } from "../ui/Notes";

/** Building the graph is slow. The Profile caches vectors, so their identity is the cache key. */
let cachedGraph: { vector: MetricVector; mode: string; graph: FlameGraph } | undefined;

async function loadFlameGraph({ profile, metric, selection }: Scope, mode: string) {
  const isComparison = mode.includes("compared");
  const [tree, stacks, baseline] = await Promise.all([
    profile.loadCallTree(),
    profile.loadMetricData(isComparison ? "after" : "stacks", metric, selection),
    isComparison ? profile.loadMetricData("before", metric, selection) : undefined,
  ]);
  const { vector } = stacks;
  if (cachedGraph?.vector !== vector || cachedGraph.mode !== mode)
    cachedGraph = {
      vector,
      mode,
      graph: new FlameGraph(tree, mode.includes("inverted"), vector, baseline?.vector),
    };
  return { stacks, graph: cachedGraph.graph };
}

export function FlameView({ scope }: ViewProps) {
  const { inverted, compare, zoom } = useRoute();
  const { experiments } = scope.profile.run;
  const [firstExperiment, lastExperiment] = [experiments[0], experiments[experiments.length - 1]];
  const canCompare = firstExperiment.group !== lastExperiment.group;
  const isComparison = canCompare && compare;
  return (
    <>
      <ViewBar title="Flame graph">
        <Switch field="inverted" extraChanges={{ zoom: undefined }}>
          Inverted
        </Switch>
        {canCompare && <Switch field="compare">Difference</Switch>}
        {isComparison && (
          <span className="legend">
            <span>
              <i className="increase" />
              Higher in {getBaseName(lastExperiment.path)}
            </span>
            <span>
              <i className="decrease" />
              Higher in {getBaseName(firstExperiment.path)}
            </span>
          </span>
        )}
        <span className="spacer" />
        {zoom ? (
          <button onClick={() => pushRoute({ zoom: undefined })}>Reset zoom</button>
        ) : (
          <span className="muted">Double-click to zoom</span>
        )}
        <Search label="Find functions" />
      </ViewBar>
      <Loader
        loadValue={loadFlameGraph}
        input={scope}
        argument={`${inverted ? "inverted" : ""} ${isComparison ? "compared" : ""}`}
      >
        {({ stacks, graph }) =>
          graph.root.amount ? (
            <FlameCanvas graph={graph} metric={stacks.metric} />
          ) : (
            <NoEvents total={stacks} />
          )
        }
      </Loader>
    </>
  );
}
