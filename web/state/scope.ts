import { useMemo } from "react";
import type { Profile } from "../data/profile";
import { parseTimeRange, parseThreads, Selection, formatTimeRange } from "../data/selection";
import { pushRoute, useRoute } from "./route";

/** The input of every view. Its identity changes only when one of its fields does. */
export interface Scope {
  profile: Profile;
  selection: Selection;
  metric: string;
}

export interface ViewProps {
  scope: Scope;
}

export function useScope(profile: Profile): Scope {
  const { time, threads, metric } = useRoute();
  return useMemo(
    () => ({
      profile,
      selection: profile.dataSource.snapSelection({
        time: parseTimeRange(time ?? "", profile.run.duration),
        threads: parseThreads(threads ?? ""),
      }),
      metric: profile.getMetric(metric ?? "").name,
    }),
    [profile, time, threads, metric],
  );
}

export function updateSelection({ profile, selection }: Scope, change: Selection) {
  const { time, threads } = profile.dataSource.snapSelection({ ...selection, ...change });
  pushRoute({ time: time && formatTimeRange(time), threads: threads?.join(","), row: undefined });
}

/** Adds `threadNumber` to the selection, or removes it and the rest of its thread group. */
export function toggleThread(scope: Scope, threadNumber: number) {
  const selectedThreads = scope.selection.threads ?? [];
  const threadGroup = scope.profile.dataSource.snapSelection({ threads: [threadNumber] })
    .threads ?? [threadNumber];
  const threads = selectedThreads.includes(threadNumber)
    ? selectedThreads.filter((otherThread) => !threadGroup.includes(otherThread))
    : [...selectedThreads, threadNumber];
  updateSelection(scope, { threads: threads.length ? threads : undefined });
}
