import type { Unit } from "../data/responses";
import { formatAmount, formatExactAmount, formatPercent, formatCssPercent } from "./format";

interface Props {
  value: number | null;
  unit: Unit;
}

export function Amount({ value, unit }: Props) {
  if (value === null) return <span className="muted">n/a</span>;
  return (
    <data value={value} title={formatExactAmount(value, unit)} className={value ? "" : "muted"}>
      {formatAmount(value, unit)}
    </data>
  );
}

/** Shows `value` and its percentage of `total`, over a bar of proportional width. */
export function AmountBar({ value, unit, total }: Props & { total: number | null }) {
  return (
    <span className="amount-bar">
      {value && total ? (
        <span className="bar" style={{ width: formatCssPercent(value, total) }} />
      ) : null}
      <Amount value={value} unit={unit} />
      <span className="percent">{value && total ? formatPercent(value, total) : ""}</span>
    </span>
  );
}
