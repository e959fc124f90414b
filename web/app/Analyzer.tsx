import { ReactNode, useEffect } from "react";
import type { Profile } from "../data/profile";
import { useScope } from "../state/scope";
import { Timeline } from "../timeline/Timeline";
import type { View } from "../views";
import { FunctionBar } from "./FunctionBar";
import { ErrorBoundary } from "./ErrorBoundary";
import { Toolbar } from "./Toolbar";

interface Props {
  profile: Profile;
  view: View;
  /** Set while the experiment is still being recorded. */
  badge?: ReactNode;
}

/** The delay before the call tree is prefetched, so that the first view renders before it. */
const PREFETCH_DELAY_MS = 300;

/** One view, with the toolbar, timeline and function bar that all views share. */
export function Analyzer({ profile, view: { name, title, group, Component }, badge }: Props) {
  const scope = useScope(profile);
  useEffect(() => {
    document.title = `${title} · ${profile.run.command ?? ""} · perfdbg`;
  }, [profile, title]);
  // The call tree is the largest response, so prefetch it. Skip that during recording, when every
  // reload would fetch it again.
  const isComplete = !badge;
  useEffect(() => {
    const timer = setTimeout(
      () => isComplete && profile.loadCallTree().catch(() => undefined),
      PREFETCH_DELAY_MS,
    );
    return () => clearTimeout(timer);
  }, [profile, isComplete]);
  return (
    <>
      <Toolbar scope={scope} hasMetricSelector={group === "Code"} badge={badge} />
      {name !== "timeline" && <Timeline scope={scope} />}
      <main data-view={name}>
        <ErrorBoundary key={name}>
          <Component scope={scope} />
        </ErrorBoundary>
      </main>
      {group === "Code" && <FunctionBar scope={scope} />}
    </>
  );
}
