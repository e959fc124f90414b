import type { CSSProperties, ReactNode } from "react";
import { replaceRoute, useRoute } from "../state/route";

export interface Column<Row> {
  title: string;
  /** A track size for `grid-template-columns`. */
  width: string;
  cellClass?: "number" | "code" | "muted";
  tooltip?: string;
  renderCell: (row: Row) => ReactNode;
  /** Numbers sort descending and strings ascending. If undefined, the column is not sortable. */
  getSortKey?: (row: Row) => number | string | null;
}

/** `sort` is a column's title. A leading '-' reverses the order. */
export function sortRows<Row>(rows: Row[], columns: Column<Row>[], sort = ""): Row[] {
  const getSortKey = columns.find(({ title }) => title === sort.replace(/^-/, ""))?.getSortKey;
  if (!getSortKey) return rows;
  const sign = sort.startsWith("-") ? -1 : 1;
  const keyedRows = rows.map((row) => ({ row, key: getSortKey(row) ?? -1 }));
  keyedRows.sort(({ key: a }, { key: b }) => {
    const comparison = Number(a > b) - Number(a < b);
    return sign * (typeof a === "string" ? comparison : -comparison);
  });
  return keyedRows.map(({ row }) => row);
}

export function GridHeader<Row>({
  columns,
  style,
}: {
  columns: Column<Row>[];
  style: CSSProperties;
}) {
  const { sort } = useRoute();
  return (
    <div role="row" className="grid-header" style={style}>
      {columns.map(({ title, cellClass, tooltip, getSortKey }, index) => {
        const arrow = sort === title ? " ↓" : sort === `-${title}` ? " ↑" : "";
        const toggleSort = () => replaceRoute({ sort: sort === title ? `-${title}` : title });
        return (
          <div
            key={index}
            role="columnheader"
            className={cellClass === "number" ? cellClass : ""}
            title={tooltip}
          >
            {getSortKey ? <button onClick={toggleSort}>{title + arrow}</button> : title}
          </div>
        );
      })}
    </div>
  );
}
