import type { Report } from "../data/responses";
import type { MetricTotal } from "../data/profile";
import { capitalizeText } from "./format";

/** Formats a perfdbg message as a sentence. Text in single quotes or backticks becomes code. */
export function Sentence({ children }: { children: string }) {
  const text = capitalizeText(children).replace(/([^.!?])$/, "$1.");
  const fragments = text.split(/(?:^|(?<=\s))['`]([^'`]+)['`]/);
  return (
    <>
      {fragments.map((fragment, index) =>
        index % 2 ? <code key={index}>{fragment}</code> : fragment,
      )}
    </>
  );
}

/** Explains why a view has no content. */
export function EmptyState({ children }: { children: string }) {
  return (
    <p className="empty" role="status">
      <Sentence>{children}</Sentence>
    </p>
  );
}

export function NoEvents({ total: { metric, missingReason } }: { total: MetricTotal }) {
  return <EmptyState>{missingReason ?? `The selection has no ${metric.description}`}</EmptyState>;
}

type ReportNotes = Pick<Report<unknown>, "notes"> & { warnings?: string[]; isUnfiltered?: boolean };

/** Explains an empty `report` with its notes, or with `fallback` if it has none. */
export function NoRows({ report, fallback }: { report: ReportNotes; fallback: string }) {
  return <EmptyState>{report.notes.join(" ") || fallback}</EmptyState>;
}

export function Notes({ report: { notes, warnings = [], isUnfiltered } }: { report: ReportNotes }) {
  const unfilteredWarning =
    "These values cover the whole run; use 'perfdbg gui' to apply the selection to them";
  const createRenderer = (className: string) => (text: string) => (
    <p key={text} className={className}>
      <Sentence>{text}</Sentence>
    </p>
  );
  return (
    <div className="notes">
      {(isUnfiltered ? [unfilteredWarning] : []).map(createRenderer("warning"))}
      {warnings.map(createRenderer("warning"))}
      {notes.map(createRenderer("note"))}
    </div>
  );
}
