import { greatest } from "d3-array";
import { useMemo } from "react";
import type { CodeFunction } from "../data/codeCatalog";
import type { Report, SourceRow } from "../data/responses";
import { replaceRoute, useRoute } from "../state/route";
import type { Scope, ViewProps } from "../state/scope";
import { ViewBar } from "../ui/controls";
import { Column, Grid } from "../ui/Grid";
import { Loader } from "../ui/Loader";
import { Notes } from "../ui/Notes";
import { tokenizeLines, Token, Tokens } from "./highlight";
import { annotateRows, getCodeColumnWidth, MAX_OTHER_METRICS } from "./listing";
import { resolveFunction } from "./resolveFunction";

interface Row {
  /** The identifier in the route: "LINE", or "LINE.INDEX" for a remark. */
  id: string;
  number: number;
  tokens: Token[];
  /** A compiler remark about the preceding source line. */
  remark?: string;
  key?: number;
  func?: CodeFunction;
}

/** Tokenizing is slow. The Profile caches listings, so their identity is the cache key. */
const tokenCache = new WeakMap<Report<SourceRow>, Token[][]>();

async function loadSource(scope: Scope, request: { id?: string; file?: string }) {
  const { profile, metric, selection } = scope;
  const func = await resolveFunction(scope, request.id);
  const file = request.file ?? func.file;
  if (!file)
    throw new Error(
      `there is no line information for ${func.shortName}; build it with -g, or see its disassembly`,
    );
  const [listing, metricData] = await Promise.all([
    profile.executeQuery(`source ${file}`),
    profile.loadColumnData("source_lines", metric, selection, MAX_OTHER_METRICS),
  ]);
  const texts = listing.rows.map(({ text }) => text ?? "");
  const tokens = tokenCache.get(listing) ?? tokenizeLines(file, texts);
  tokenCache.set(listing, tokens);
  // If functions share a line, the selected function's entry is last and overwrites the others.
  const recordedLines = profile.codeCatalog.lines.filter((line) => line.file === file);
  const lines = new Map(
    [...recordedLines, ...recordedLines.filter((line) => line.func === func)].map((line) => [
      line.number,
      line,
    ]),
  );
  const rows = listing.rows.flatMap(({ line: number, commentary }, index): Row[] => [
    {
      id: String(number),
      number,
      tokens: tokens[index],
      key: lines.get(number)?.sourceLineKey,
      func: lines.get(number)?.func,
    },
    ...(commentary ?? []).map(({ text }, remarkIndex) => ({
      id: `${number}.${remarkIndex}`,
      number,
      tokens: [],
      remark: text,
    })),
  ]);
  const { columns, getWeight, getRowClass } = annotateRows(rows, metricData);
  const isUnreadable = texts.every((text) => !text);
  const codeColumns: Column<Row>[] = [
    {
      title: "Line",
      width: "56px",
      cellClass: "number",
      renderCell: (row) => <span className="muted">{row.remark ? "" : row.number}</span>,
    },
    {
      title: "Source",
      width: getCodeColumnWidth(texts),
      cellClass: "code",
      renderCell: (row) =>
        row.remark ? (
          <span className="remark">↳ {row.remark}</span>
        ) : isUnreadable ? (
          <span className="muted">in {row.func?.shortName}</span>
        ) : (
          <Tokens tokens={row.tokens} />
        ),
    },
  ];
  const hottestRow = greatest(
    rows.filter((row) => row.func === func),
    getWeight,
  );
  return { file, listing, rows, getRowClass, hottestRow, columns: [...columns, ...codeColumns] };
}

export function SourceView({ scope }: ViewProps) {
  const { function: id, file, line } = useRoute();
  const request = useMemo(() => ({ id, file }), [id, file]);
  return (
    <Loader loadValue={loadSource} input={scope} argument={request}>
      {({ listing, rows, columns, getRowClass, hottestRow, file: displayedFile }) => (
        <>
          <ViewBar title="Source">
            <span className="path" title={displayedFile}>
              {displayedFile}
            </span>
          </ViewBar>
          <Notes report={{ notes: [], warnings: listing.warnings }} />
          <Grid
            key={displayedFile}
            label="Source"
            rows={rows}
            columns={columns}
            getRowClass={getRowClass}
            isCurrent={(row) => (line ? row.id === line : row === hottestRow)}
            onSelect={(row) =>
              replaceRoute({ function: row.func?.id ?? id, file: displayedFile, line: row.id })
            }
          />
        </>
      )}
    </Loader>
  );
}
