import type { Finding } from "../data/responses";
import type { Scope, ViewProps } from "../state/scope";
import { Card } from "../ui/controls";
import { formatCount } from "../ui/format";
import { LocationLink } from "../ui/Link";
import { Loader } from "../ui/Loader";
import { Notes, Sentence } from "../ui/Notes";

const MAX_EXPANDED_FINDINGS = 3;

const loadAdvice = ({ profile, selection }: Scope) => profile.executeQuery("advice", selection);

function Paragraph({ title, text }: { title: string; text: string | null }) {
  if (!text) return null;
  return (
    <p>
      <span className="muted">{title}</span>
      <span>
        <Sentence>{text}</Sentence>
      </span>
    </p>
  );
}

function Findings({ rows }: { rows: Finding[] }) {
  return (
    <ol className="advice">
      {rows.map((row, index) => (
        <li key={index}>
          <b>{row.finding}</b> {row.function && <LocationLink location={row} />}
          <Paragraph title="Evidence" text={row.evidence} />
          <Paragraph title="Try" text={row.remedy} />
        </li>
      ))}
    </ol>
  );
}

export function Advice({ scope }: ViewProps) {
  return (
    <Loader loadValue={loadAdvice} input={scope}>
      {({ rows, isUnfiltered }) =>
        rows.length > 0 && (
          <Card title="Advice">
            <Notes report={{ notes: [], isUnfiltered }} />
            <Findings rows={rows.slice(0, MAX_EXPANDED_FINDINGS)} />
            {rows.length > MAX_EXPANDED_FINDINGS && (
              <details>
                <summary>
                  {formatCount(rows.length - MAX_EXPANDED_FINDINGS, "more finding")}
                </summary>
                <Findings rows={rows.slice(MAX_EXPANDED_FINDINGS)} />
              </details>
            )}
          </Card>
        )
      }
    </Loader>
  );
}
