// Shows the selected function, which persists across views.
import { Attribution } from "../data/metricVector";
import { useRoute } from "../state/route";
import type { Scope, ViewProps } from "../state/scope";
import { Amount } from "../ui/Amount";
import { Link } from "../ui/Link";
import { Loader } from "../ui/Loader";
import { VIEWS } from "../views";
import { resolveFunction } from "../views/resolveFunction";

async function loadFunction(scope: Scope, functionId: string | undefined) {
  const func = await resolveFunction(scope, functionId).catch(() => null);
  if (!func) return null;
  const { profile, metric, selection } = scope;
  const {
    vector,
    total,
    metric: metricInfo,
  } = await profile.loadMetricData("functions", metric, selection);
  const renderAmount = (attribution: Attribution) => (
    <Amount
      value={total === null ? null : vector.getValue(func.key, attribution)}
      unit={metricInfo.unit}
    />
  );
  return { func, renderAmount };
}

export function FunctionBar({ scope }: ViewProps) {
  const { function: functionId, view } = useRoute();
  // "flame" and "functions" list all functions. The other views show one, even if none is selected.
  if (!functionId && (view === "flame" || view === "functions"))
    return <footer className="function-bar muted">Click a function to select it.</footer>;
  return (
    <footer className="function-bar" aria-label="Selected function">
      <Loader loadValue={loadFunction} input={scope} argument={functionId}>
        {(functionData) =>
          functionData && (
            <>
              <span className="name" title={functionData.func.name} aria-live="polite">
                {functionData.func.name}
              </span>
              <span className="metric-value">
                Excl. {functionData.renderAmount(Attribution.Exclusive)} Incl.{" "}
                {functionData.renderAmount(Attribution.Inclusive)}
              </span>
              <span className="spacer" />
              <span className="tabs">
                {VIEWS.filter(({ group }) => group === "Code").map(({ name, title }) => (
                  <Link
                    key={name}
                    to={{ view: name, ...(!functionId && { function: functionData.func.id }) }}
                    aria-current={name === view}
                  >
                    {title}
                  </Link>
                ))}
              </span>
            </>
          )
        }
      </Loader>
    </footer>
  );
}
