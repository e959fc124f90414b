// The output of the target and of the shell, and the shell's command line.
import { SubmitEvent, KeyboardEvent, memo, useLayoutEffect, useRef, useState } from "react";
import type { LogEntry } from "./server";
import { sendCommands } from "./session";

/** Matches ANSI color and cursor sequences, and carriage returns. */
const TERMINAL_ESCAPES = new RegExp(`${String.fromCharCode(27)}\\[[0-9;?]*[A-Za-z]|\\r`, "g");

function Log({
  label,
  entries,
  placeholder,
}: {
  label: string;
  entries: LogEntry[];
  placeholder: string;
}) {
  const logElement = useRef<HTMLPreElement>(null);
  const isScrolledToEnd = useRef(true);
  useLayoutEffect(() => {
    if (isScrolledToEnd.current) logElement.current?.scrollTo(0, logElement.current.scrollHeight);
  }, [entries]);
  return (
    <pre
      ref={logElement}
      className="log"
      role="log"
      aria-label={label}
      tabIndex={0}
      onScroll={({ currentTarget: { scrollTop, clientHeight, scrollHeight } }) => {
        isScrolledToEnd.current = scrollTop + clientHeight >= scrollHeight - 4;
      }}
    >
      {entries.length === 0 && <span className="muted">{placeholder}</span>}
      {entries.map(({ number, kind, text }) => (
        <span key={number} className={kind}>
          {text.replace(TERMINAL_ESCAPES, "")}
        </span>
      ))}
    </pre>
  );
}

const commandHistory: string[] = [];

function CommandLine() {
  const [text, setText] = useState("");
  const [historyOffset, setHistoryOffset] = useState(0);
  function submitCommand(event: SubmitEvent) {
    event.preventDefault();
    if (!text.trim()) return;
    commandHistory.unshift(text);
    sendCommands(text);
    setText("");
    setHistoryOffset(0);
  }
  function navigateHistory(event: KeyboardEvent) {
    if (event.key !== "ArrowUp" && event.key !== "ArrowDown") return;
    event.preventDefault();
    const offset = Math.max(
      0,
      Math.min(historyOffset + (event.key === "ArrowUp" ? 1 : -1), commandHistory.length),
    );
    setHistoryOffset(offset);
    setText(commandHistory[offset - 1] ?? "");
  }
  return (
    <form className="command-line" onSubmit={submitCommand}>
      <label htmlFor="command">(perfdbg)</label>
      <input
        id="command"
        autoComplete="off"
        spellCheck={false}
        value={text}
        onChange={(event) => setText(event.target.value)}
        onKeyDown={navigateHistory}
      />
    </form>
  );
}

export const Console = memo(function ConsolePanes({
  shellLog,
  targetLog,
}: Record<"shellLog" | "targetLog", LogEntry[]>) {
  return (
    <div className="console">
      <section className="card">
        <h3>Shell</h3>
        <Log
          label="Shell"
          entries={shellLog}
          placeholder="Commands that you type or that a button sends appear here. Try help."
        />
        <CommandLine />
      </section>
      <section className="card">
        <h3>The program&apos;s output</h3>
        <Log
          label="Output"
          entries={targetLog}
          placeholder="The standard output and standard error of a program launched here."
        />
      </section>
    </div>
  );
});
