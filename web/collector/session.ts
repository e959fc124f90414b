// The state of the shell's session, as of the last status response.
import { useEffect, useSyncExternalStore } from "react";
import { createSignal } from "../state/signal";
import { fetchStatus, LogEntry, postCommand, Status } from "./server";

/** The status of the process and its experiment at one point in time. */
export type StatusSnapshot = Pick<Status, "recording"> & {
  process: NonNullable<Status["process"]>;
};

export interface Session {
  status?: Status;
  shellLog: LogEntry[];
  targetLog: LogEntry[];
  /** Snapshots of the most recent process only. */
  snapshots: StatusSnapshot[];
  isDisconnected: boolean;
}

const BUSY_POLL_INTERVAL_MS = 250;
const IDLE_POLL_INTERVAL_MS = 1000;
const MAX_SHELL_LOG_CHARACTERS = 1_000_000;
const MAX_TARGET_LOG_CHARACTERS = 64_000;
const MAX_SNAPSHOTS = 480;

const { notifyListeners, addListener } = createSignal();
let session: Session = { shellLog: [], targetLog: [], snapshots: [], isDisconnected: false };

let interruptPollDelay = () => {};

function appendToLog(
  log: LogEntry[],
  newEntries: LogEntry[],
  remainingCharacters: number,
): LogEntry[] {
  if (newEntries.length === 0) return log;
  const entries = [...log, ...newEntries];
  let firstIndex = entries.length;
  while (firstIndex > 0 && remainingCharacters > 0)
    remainingCharacters -= entries[--firstIndex].text.length;
  return entries.slice(firstIndex);
}

function applyStatus(status: Status): Session {
  const { process, recording, log } = status;
  let { snapshots } = session;
  if (process) {
    const earlierSnapshots = snapshots.filter((snapshot) => snapshot.process.pid === process.pid);
    snapshots = [...earlierSnapshots, { process, recording }].slice(-MAX_SNAPSHOTS);
  }
  const shellLog = appendToLog(session.shellLog, log.shell, MAX_SHELL_LOG_CHARACTERS);
  const targetLog = appendToLog(session.targetLog, log.target, MAX_TARGET_LOG_CHARACTERS);
  return { status, shellLog, targetLog, snapshots, isDisconnected: false };
}

async function pollStatus() {
  for (;;) {
    const wakeup = new Promise<void>((resolve) => (interruptPollDelay = resolve));
    await fetchStatus(session.status?.log.next ?? 0).then(
      (status) => (session = applyStatus(status)),
      () => (session = { ...session, isDisconnected: true }),
    );
    notifyListeners();
    const { status, isDisconnected } = session;
    const intervalMs =
      !isDisconnected && (status?.process || status?.busy)
        ? BUSY_POLL_INTERVAL_MS
        : IDLE_POLL_INTERVAL_MS;
    await Promise.race([wakeup, new Promise((resolve) => setTimeout(resolve, intervalMs))]);
  }
}

/** Starts polling the session's status after the first render. */
export function useStatusPolling() {
  useEffect(() => void pollStatus(), []);
}

/** Re-renders only when the result of `selector` changes. */
export function useSessionField<Value>(selector: (session: Session) => Value): Value {
  return useSyncExternalStore(addListener, () => selector(session));
}

/** The output and errors of `commands` are delivered asynchronously, in the shell log. */
export function sendCommands(commands: string) {
  void postCommand(commands)
    .catch((error: Error) => {
      const entry: LogEntry = {
        number: -Date.now(),
        kind: "error",
        text: `${error.message.trim()}\n`,
      };
      session = { ...session, shellLog: [...session.shellLog, entry] };
    })
    .then(() => interruptPollDelay());
}

/** Quotes `argument` so that the shell parses it as a single argument. */
export const quoteShellArgument = (argument: string) =>
  /^[\w@%+=:,./-]+$/.test(argument) ? argument : `'${argument.replace(/'/g, "'\\''")}'`;
