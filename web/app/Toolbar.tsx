// Shows the program, the selection and the metric.
import type { ReactNode } from "react";
import { parseTimeRange, TimeRange, formatTimeRange } from "../data/selection";
import { pushRoute } from "../state/route";
import { updateSelection, ViewProps } from "../state/scope";
import { getBaseName } from "../ui/format";

function roundTimeRange([startTime, endTime]: TimeRange): TimeRange {
  const digitCount = Math.min(Math.max(2 - Math.floor(Math.log10(endTime - startTime)), 3), 9);
  return [Number(startTime.toFixed(digitCount)), Number(endTime.toFixed(digitCount))];
}

function TimeField({ scope }: ViewProps) {
  const { time } = scope.selection;
  // Sample interval bounds have nanosecond precision, which would not fit in the field.
  const text = time ? formatTimeRange(roundTimeRange(time)) : "";
  function applyInput(input: HTMLInputElement) {
    const range = parseTimeRange(input.value, scope.profile.run.duration);
    const isValid = range || /^\s*(all)?\s*$/.test(input.value);
    input.setCustomValidity(
      isValid
        ? ""
        : "Enter a range in seconds, such as 1.5-3, or leave it empty for the whole run.",
    );
    if (!input.reportValidity()) return;
    input.value = text;
    updateSelection(scope, { time: range });
  }
  return (
    <label>
      Time
      <input
        key={text}
        className={`time ${time ? "active" : ""}`}
        placeholder="all"
        title="A range in seconds, as for time_select: 1.5-3"
        defaultValue={text}
        onKeyDown={(event) => event.key === "Enter" && applyInput(event.currentTarget)}
      />
    </label>
  );
}

function MetricSelector({ scope: { profile, metric } }: ViewProps) {
  const availableMetrics = profile.run.rows.filter(
    ({ missing_reason, name }) => !missing_reason || name === metric,
  );
  return (
    <label>
      Metric
      <select
        value={metric}
        title={profile.getMetric(metric).description}
        onChange={(event) => pushRoute({ metric: event.target.value })}
      >
        {availableMetrics.map(({ name, title, description }) => (
          <option key={name} value={name} title={description}>
            {title}
          </option>
        ))}
      </select>
    </label>
  );
}

export function Toolbar({
  scope,
  hasMetricSelector,
  badge,
}: ViewProps & { hasMetricSelector: boolean; badge: ReactNode }) {
  const { command, experiments, filter, estimated } = scope.profile.run;
  const { time, threads } = scope.selection;
  const experimentNames = experiments
    .map(({ path }) => getBaseName(path.replace(/\/+$/, "")))
    .join(", ");
  return (
    <header className="toolbar">
      <b title={experimentNames}>{experimentNames}</b>
      <span className="path" title={command ?? ""}>
        {command}
      </span>
      {badge}
      {estimated && <span className="chip">heap values are estimates</span>}
      {filter && (
        <span className="chip" title="Selected by commands">
          {filter}
        </span>
      )}
      <span className="spacer" />
      {(time || threads) && (
        <button onClick={() => pushRoute({ time: undefined, threads: undefined })} title="Escape">
          Clear selection
        </button>
      )}
      {threads && (
        <span className="chip active">
          {threads.length > 4 ? `${threads.length} threads` : `Thread ${threads.join(", ")}`}
        </span>
      )}
      <TimeField scope={scope} />
      {hasMetricSelector && <MetricSelector scope={scope} />}
    </header>
  );
}
