// The summary's lists of the functions and lines with the highest metric values.
import type { Profile } from "../data/profile";
import type { Scope, ViewProps } from "../state/scope";
import { AmountBar } from "../ui/Amount";
import { Card } from "../ui/controls";
import { LineLink, Link } from "../ui/Link";
import { Loader } from "../ui/Loader";

const MAX_LIST_ROWS = 6;

function getListSpecs(profile: Profile) {
  const isMeasured = (metric: string) => !profile.getMetric(metric).missing_reason;
  return [
    isMeasured("bleak")
      ? { metric: "bleak", title: "Top lines by leaked bytes" }
      : { metric: "binuse", title: "Top lines by bytes not freed" },
    { metric: "totalcpu", title: "Top functions by CPU time", groupsByFunction: true },
    { metric: "balloc", title: "Top lines by allocated bytes" },
    isMeasured("sync")
      ? { metric: "sync", title: "Top lines by lock wait time" }
      : { metric: "total", title: "Top lines by thread time, including waits" },
  ];
}

async function loadLists({ profile, selection }: Scope) {
  const lists = getListSpecs(profile).map(async (spec) => {
    const metricData = await profile.loadMetricData(
      spec.groupsByFunction ? "functions" : "user_lines",
      spec.metric,
      selection,
    );
    return { ...spec, metricData, keys: metricData.vector.rankKeys().slice(0, MAX_LIST_ROWS) };
  });
  return {
    codeCatalog: profile.codeCatalog,
    lists: (await Promise.all(lists)).filter(({ keys }) => keys.length),
  };
}

export function TopLists({ scope }: ViewProps) {
  return (
    <Loader loadValue={loadLists} input={scope}>
      {({ codeCatalog, lists }) => (
        <div className="cards">
          {lists.map(({ title, metric, groupsByFunction, metricData, keys }) => (
            <Card key={metric} title={title}>
              <ol className="top-list">
                {keys.map((key) => (
                  <li key={key}>
                    <AmountBar
                      value={metricData.vector.getValue(key)}
                      unit={metricData.metric.unit}
                      total={metricData.total}
                    />
                    {groupsByFunction ? (
                      <Link
                        className="location"
                        title={codeCatalog.functions[key].name}
                        to={{ view: "calls", function: codeCatalog.functions[key].id, metric }}
                      >
                        <span className="name">{codeCatalog.functions[key].shortName}</span>{" "}
                        <span className="file-line">{codeCatalog.functions[key].objectName}</span>
                      </Link>
                    ) : (
                      <LineLink line={codeCatalog.lines[key]} metric={metric} />
                    )}
                  </li>
                ))}
              </ol>
            </Card>
          ))}
        </div>
      )}
    </Loader>
  );
}
