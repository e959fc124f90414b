import { greatest } from "d3-array";
import type { DisassemblyRow } from "../data/responses";
import { replaceRoute, pushRoute, useRoute } from "../state/route";
import type { Scope, ViewProps } from "../state/scope";
import { ViewBar } from "../ui/controls";
import { Column, Grid } from "../ui/Grid";
import { Loader } from "../ui/Loader";
import { annotateRows, getCodeColumnWidth, MAX_OTHER_METRICS } from "./listing";
import { resolveFunction } from "./resolveFunction";

type Row = DisassemblyRow & { index: number; key?: number };

function InstructionText({ row: { kind, instruction, target, text } }: { row: Row }) {
  if (!instruction)
    return <span className={kind === "source" ? "token-comment" : "heading"}>{text}</span>;
  const [mnemonic, ...operands] = instruction.split(/ +/);
  return (
    <>
      <span className="token-keyword">{`  ${mnemonic.padEnd(8)} `}</span>
      {operands.join(" ")}
      {target && <span className="token-function">{`  <${target}>`}</span>}
    </>
  );
}

async function loadDisassembly(scope: Scope, functionId: string | undefined) {
  const { profile, metric, selection } = scope;
  const func = await resolveFunction(scope, functionId);
  const [listing, { objects, ends }, metricData] = await Promise.all([
    profile.executeQuery(`disasm ${func.name}`),
    profile.executeQuery("instructions"),
    profile.loadColumnData("instructions", metric, selection, MAX_OTHER_METRICS),
  ]);
  const keysByEndAddress = new Map<number, number>();
  ends.forEach((end, key) => objects[key] === func.object && keysByEndAddress.set(end, key));
  const rows = listing.rows.map((row, index): Row => {
    const key =
      row.pc === null ? undefined : keysByEndAddress.get((row.pc + (row.length ?? 0)) % 2 ** 32);
    return { ...row, index, key };
  });
  const { columns, getWeight, getRowClass } = annotateRows(rows, metricData);
  const codeColumns: Column<Row>[] = [
    {
      title: "Address",
      width: "84px",
      cellClass: "number",
      renderCell: ({ pc }) => <span className="address">{pc?.toString(16)}</span>,
    },
    {
      title: "Instruction",
      width: getCodeColumnWidth(rows.map(({ text }) => text)),
      cellClass: "code",
      renderCell: (row) => <InstructionText row={row} />,
    },
  ];
  return {
    func,
    rows,
    getRowClass,
    hottestRow: greatest(rows, getWeight),
    columns: [...columns, ...codeColumns],
  };
}

export function DisassemblyView({ scope }: ViewProps) {
  const { function: functionId, row: selectedRow } = useRoute();
  return (
    <Loader loadValue={loadDisassembly} input={scope} argument={functionId}>
      {({ func, rows, columns, getRowClass, hottestRow }) => (
        <>
          <ViewBar title="Disassembly">
            <span className="path" title={func.name}>
              {func.shortName} in {func.objectName}
            </span>
          </ViewBar>
          <Grid
            key={func.id}
            label="Disassembly"
            rows={rows}
            columns={columns}
            getRowClass={getRowClass}
            isCurrent={(row) =>
              selectedRow ? String(row.index) === selectedRow : row === hottestRow
            }
            onSelect={({ index }) => replaceRoute({ row: String(index) })}
            onOpen={({ file, line }) =>
              file && pushRoute({ view: "source", function: func.id, file, line: String(line) })
            }
          />
        </>
      )}
    </Loader>
  );
}
