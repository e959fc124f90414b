// The root component of the web UI that `perfdbg gui` serves.
import { useState } from "react";
import { Collector } from "../collector/Collector";
import { ServerSource } from "../collector/server";
import { useStatusPolling, useSessionField } from "../collector/session";
import { Profile } from "../data/profile";
import { useRoute } from "../state/route";
import { Link } from "../ui/Link";
import { Loader } from "../ui/Loader";
import { EmptyState } from "../ui/Notes";
import { VIEWS } from "../views";
import { Analyzer } from "./Analyzer";
import { NavigationEntry, Navigation } from "./Navigation";

const COLLECTOR_ENTRY: NavigationEntry = {
  name: "collector",
  title: "Collector",
  key: "r",
  group: "",
};
const NAVIGATION_ENTRIES = [COLLECTOR_ENTRY, ...VIEWS];

let cachedProfile: { version: string; profile: Promise<Profile> } | undefined;

/**
 * `version` is "GENERATION.COUNT". COUNT is the number of completed commands, since any command can
 * change a setting.
 */
function openProfile(version: string): Promise<Profile> {
  if (cachedProfile?.version !== version)
    cachedProfile = { version, profile: Profile.open(new ServerSource(parseInt(version))) };
  return cachedProfile.profile;
}

function LiveAnalyzer({ view }: { view: (typeof VIEWS)[number] }) {
  const version = useSessionField(({ status }) =>
    status?.loaded ? `${status.generation}.${status.done}` : "",
  );
  const state = useSessionField(
    ({ status }) => status?.recording && (status.recording.paused ? "paused" : "recording"),
  );
  if (!version)
    return (
      <EmptyState>
        {
          "There is no experiment yet. Record one in the Collector, or load one there with 'open_exp X.er'"
        }
      </EmptyState>
    );
  const badge = state && (
    <Link className={`chip state ${state}`} to={{ view: COLLECTOR_ENTRY.name }}>
      {state}
    </Link>
  );
  return (
    <Loader loadValue={openProfile} input={version}>
      {(profile) => <Analyzer profile={profile} view={view} badge={badge} />}
    </Loader>
  );
}

function LiveLayout({ hasExperiment }: { hasExperiment: boolean }) {
  // Fixed at the first render, so that starting a recording does not close the Collector panel.
  const [defaultView] = useState(hasExperiment ? VIEWS[0].name : COLLECTOR_ENTRY.name);
  const { view: name = defaultView } = useRoute();
  const view = VIEWS.find((candidate) => candidate.name === name);
  const isDisconnected = useSessionField((session) => session.isDisconnected);
  return (
    <>
      <Navigation entries={NAVIGATION_ENTRIES} currentView={view?.name ?? COLLECTOR_ENTRY.name} />
      <div className="content">
        {isDisconnected && (
          <p className="disconnected" role="alert">
            perfdbg is not responding. If it has exited, restart it and open its new URL.
          </p>
        )}
        {view ? <LiveAnalyzer view={view} /> : <Collector />}
      </div>
    </>
  );
}

export function LiveApp() {
  useStatusPolling();
  const hasExperiment = useSessionField(({ status }) => status?.loaded);
  return hasExperiment === undefined ? (
    <div aria-busy />
  ) : (
    <LiveLayout hasExperiment={hasExperiment} />
  );
}
