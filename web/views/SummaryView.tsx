import type { MetricTotal } from "../data/profile";
import type { Scope, ViewProps } from "../state/scope";
import { Amount } from "../ui/Amount";
import { Card } from "../ui/controls";
import { formatCount } from "../ui/format";
import { Link } from "../ui/Link";
import { Loader } from "../ui/Loader";
import { Notes } from "../ui/Notes";
import { StateBar, StateLegend, THREAD_STATES } from "../ui/states";
import { Advice } from "./Advice";
import { TopLists } from "./TopLists";

/** `countMetric` counts the events named `eventName`, and `to` is the route that the tile opens. */
const TILES = [
  { title: "CPU time", metric: "totalcpu", to: { view: "flame" } },
  {
    title: "Lock waits",
    metric: "sync",
    countMetric: "syncn",
    eventName: "wait",
    to: { view: "locks" },
  },
  {
    title: "Allocated",
    metric: "balloc",
    countMetric: "alloc",
    eventName: "block",
    to: { view: "heap", tab: "allocs" },
  },
  { title: "Peak heap", metric: "bpeak", to: { view: "heap", tab: "peak" } },
  {
    title: "Not freed",
    metric: "binuse",
    countMetric: "inuse",
    eventName: "block",
    to: { view: "heap", tab: "inuse" },
  },
  {
    title: "Leaked",
    metric: "bleak",
    countMetric: "leak",
    eventName: "block",
    to: { view: "heap", tab: "leaks" },
  },
];

async function loadTotals({ profile, selection }: Scope) {
  const totals = await Promise.all(
    profile.run.rows.map(({ name }) => profile.loadTotal(name, selection)),
  );
  const [{ rows: header }, { rows: threads }] = await Promise.all([
    profile.executeQuery("header"),
    profile.executeQuery("threads", selection),
  ]);
  const [startTime, endTime] = selection.time ?? [0, profile.run.duration];
  return {
    profile,
    totals: Object.fromEntries(totals.map((total) => [total.metric.name, total])),
    elapsedSeconds: endTime - startTime,
    description: `${formatCount(threads.length, "thread")}${selection.time ? "" : `, ${header[0].ending}`}`,
  };
}

function Totals({
  profile,
  totals,
  elapsedSeconds,
  description,
}: Awaited<ReturnType<typeof loadTotals>>) {
  // If the heap was traced but no leak scan ran, still show the leak tile, as n/a.
  const isVisible = ({ metric }: MetricTotal) =>
    !(metric.name === "bleak" ? totals.binuse.metric : metric).missing_reason;
  const stateSeconds = THREAD_STATES.map((state) => (totals[state].total ?? 0) / 1e9);
  const totalTime = (totals.total.total ?? 0) / 1e9;
  return (
    <>
      <div className="tiles">
        <Link className="tile" to={{ view: "timeline" }}>
          <span>Elapsed</span>
          <Amount value={elapsedSeconds} unit="seconds" />
          <small title={description}>{description}</small>
        </Link>
        {TILES.filter(({ metric }) => isVisible(totals[metric])).map(
          ({ title, metric, countMetric, eventName, to }) => {
            const { total, missingReason, metric: metricInfo } = totals[metric];
            const eventCount = countMetric && totals[countMetric].total;
            const hasLeaks = metric === "bleak" && total;
            return (
              <Link
                key={metric}
                className={`tile ${hasLeaks ? "alert" : ""}`}
                to={{ ...to, metric }}
                title={missingReason}
              >
                <span>{title}</span>
                <Amount value={total} unit={metricInfo.unit} />
                <small>
                  {eventName && typeof eventCount === "number"
                    ? formatCount(eventCount, eventName)
                    : ""}
                </small>
              </Link>
            );
          },
        )}
      </div>
      {totalTime > 0 && (
        <Card title="Thread states">
          <StateBar profile={profile} stateSeconds={stateSeconds} totalTime={totalTime} />
          <StateLegend profile={profile} stateSeconds={stateSeconds} totalTime={totalTime} />
        </Card>
      )}
    </>
  );
}

export function SummaryView({ scope }: ViewProps) {
  return (
    <div className="scroll-pane">
      <Loader loadValue={loadTotals} input={scope}>
        {(summaryData) => <Totals {...summaryData} />}
      </Loader>

      <Advice scope={scope} />
      <TopLists scope={scope} />
      <Notes report={scope.profile.run} />
    </div>
  );
}
