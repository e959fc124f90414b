// Selects the data to record and the target process. Each button sends ordinary shell commands.
import { SubmitEvent, useState } from "react";
import { pushRoute } from "../state/route";
import type { DataKind, Status } from "./server";
import { quoteShellArgument, sendCommands } from "./session";

const DATA_KINDS: [DataKind, string][] = [
  ["profile", "Clock profile"],
  ["heaptrace", "Heap"],
  ["synctrace", "Lock waits"],
  ["address_space", "Address space"],
];

/**
 * Returns the props of an input that shows `value` until edited, and again when `value` changes.
 */
function useDraft(value: string) {
  const [draft, setDraft] = useState({ baseValue: value, text: value });
  return {
    value: draft.baseValue === value ? draft.text : value,
    onChange: (event: { target: { value: string } }) =>
      setDraft({ baseValue: value, text: event.target.value }),
    spellCheck: false,
  };
}

function startRecording(event: SubmitEvent, commands: string) {
  event.preventDefault();
  // The selection refers to the previous experiment.
  pushRoute({ time: undefined, threads: undefined, zoom: undefined, function: undefined });
  sendCommands(`collector enable; ${commands}`);
}

export function Launcher({ status }: { status: Status }) {
  const program = useDraft(status.program ?? "");
  const singleLineArguments = status.arguments.replace(/\n/g, " ");
  const programArguments = useDraft(singleLineArguments);
  const pid = useDraft("");
  // Unless edited, use the session's arguments: they may contain newlines, which an input cannot.
  const isEdited =
    program.value !== status.program || programArguments.value !== singleLineArguments;
  const runCommands = isEdited
    ? `debug ${quoteShellArgument(program.value.trim())}; rerun ${programArguments.value} &`
    : "run &";
  const hasProcess = status.process !== null;
  return (
    <div className="launcher">
      <form onSubmit={(event) => startRecording(event, runCommands)}>
        <label htmlFor="program">Program</label>
        <input id="program" required placeholder="./prog" {...program} />
        <input
          aria-label="Arguments"
          className="arguments"
          placeholder="arguments  <in  >out"
          {...programArguments}
        />
        <button className="primary" disabled={hasProcess}>
          Run
        </button>
      </form>
      <form onSubmit={(event) => startRecording(event, `attach ${pid.value}`)}>
        <label htmlFor="pid">Process</label>
        <input
          id="pid"
          required
          placeholder="pid"
          pattern="\d+(,\d+)*"
          title="A process id, or a comma-separated list of them"
          {...pid}
        />
        <button disabled={hasProcess}>Attach</button>
      </form>
      <fieldset disabled={status.recording !== null} aria-label="Data to record">
        <span>Record</span>
        {DATA_KINDS.map(([dataKind, title]) => (
          <label key={dataKind} className="switch">
            <input
              type="checkbox"
              checked={status.data[dataKind]}
              onChange={(event) =>
                sendCommands(`collector ${dataKind} ${event.target.checked ? "on" : "off"}`)
              }
            />
            {title}
          </label>
        ))}
      </fieldset>
    </div>
  );
}
