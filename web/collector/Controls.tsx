// The state of the target process, and the buttons that change it.
import { SubmitEvent, useState } from "react";
import { formatCount, formatAmount } from "../ui/format";
import { Link } from "../ui/Link";
import type { Status } from "./server";
import { quoteShellArgument, sendCommands } from "./session";

function getStateLabel({ process, recording }: Status): string {
  if (!process) return "no process";
  if (process.halted) return "halted";
  if (!recording) return "not recording";
  return recording.paused ? "paused" : "recording";
}

function CommandButton({
  command,
  isEnabled,
  children,
}: {
  command: string;
  isEnabled: unknown;
  children: string;
}) {
  return (
    <button
      type="button"
      disabled={!isEnabled}
      title={command}
      onClick={() => sendCommands(command)}
    >
      {children}
    </button>
  );
}

function SamplePointForm({ isEnabled }: { isEnabled: boolean }) {
  const [label, setLabel] = useState("");
  function submitLabel(event: SubmitEvent) {
    event.preventDefault();
    sendCommands(`collector sample record ${label && quoteShellArgument(label)}`.trim());
    setLabel("");
  }
  return (
    <form className="input-group" onSubmit={submitLabel}>
      <input
        aria-label="Label of the sample"
        placeholder="label"
        disabled={!isEnabled}
        value={label}
        onChange={(event) => setLabel(event.target.value)}
      />
      <button disabled={!isEnabled}>Sample</button>
    </form>
  );
}

export function Controls({ status }: { status: Status }) {
  const { process, recording, loaded: hasExperiment } = status;
  const state = getStateLabel(status);
  const details = [
    process && `pid ${process.pid}`,
    recording?.path,
    recording && formatAmount(recording.elapsed, "seconds"),
    recording && formatCount(recording.samples, "sample"),
  ];
  return (
    <header className="toolbar">
      <span className={`chip state ${state.replace(" ", "-")}`} role="status">
        {state}
      </span>
      <span className="path">{details.filter(Boolean).join(" · ")}</span>
      {!process && hasExperiment && <Link to={{ view: "summary" }}>See the profile</Link>}
      <span className="spacer" />
      {process?.halted && (
        <CommandButton command="cont &" isEnabled>
          Continue
        </CommandButton>
      )}
      {process && !recording && (
        <CommandButton command="collector enable" isEnabled>
          Record
        </CommandButton>
      )}
      <CommandButton command="collector pause" isEnabled={recording && !recording.paused}>
        Pause
      </CommandButton>
      <CommandButton command="collector resume" isEnabled={recording?.paused}>
        Resume
      </CommandButton>
      <SamplePointForm isEnabled={recording !== null} />
      <CommandButton command="showleaks" isEnabled={recording && status.data.heaptrace}>
        Find leaks
      </CommandButton>
      {/* An attached process may be a server that is in use, so Stop ends only its recording. */}
      <CommandButton
        command={process?.launched ? "kill" : "collector disable"}
        isEnabled={process?.launched || recording}
      >
        Stop
      </CommandButton>
      <CommandButton command="detach" isEnabled={process}>
        Detach
      </CommandButton>
    </header>
  );
}
