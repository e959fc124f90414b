// Thread states, and the components that display them.
import type { Profile } from "../data/profile";
import { formatAmount, formatPercent, formatCssPercent } from "./format";

/** The metric name of each state, in ThreadState order. Its color is `--state-NAME`. */
export const THREAD_STATES = [
  "user",
  "system",
  "wait",
  "ulock",
  "sleep",
  "iowait",
  "text",
  "data",
  "stop",
];

const getStateStyle = (state: string) => ({ background: `var(--state-${state})` });

interface Props {
  profile: Profile;
  /** In seconds, indexed like THREAD_STATES. */
  stateSeconds: number[];
}

/** `totalTime` corresponds to the full width of the bar. */
export function StateBar({ profile, stateSeconds, totalTime }: Props & { totalTime: number }) {
  return (
    <span className="state-bar">
      {THREAD_STATES.map((state, index) => (
        <span
          key={state}
          title={`${profile.getMetric(state).title}: ${formatAmount(stateSeconds[index], "seconds")}`}
          style={{
            ...getStateStyle(state),
            width: formatCssPercent(stateSeconds[index], totalTime),
          }}
        />
      ))}
    </span>
  );
}

/**
 * If `stateSeconds` is given, shows each state's percentage of `totalTime`, and omits states that
 * round to 0.0%.
 */
export function StateLegend({
  profile,
  stateSeconds,
  totalTime = 0,
}: Partial<Props> & { profile: Profile; totalTime?: number }) {
  return (
    <span className="legend">
      {THREAD_STATES.map((state, index) =>
        stateSeconds && stateSeconds[index] < totalTime / 2000 ? null : (
          <span key={state} title={profile.getMetric(state).description}>
            <i style={getStateStyle(state)} />
            {profile.getMetric(state).title}
            {stateSeconds && <b>{formatPercent(stateSeconds[index], totalTime)}</b>}
          </span>
        ),
      )}
    </span>
  );
}
