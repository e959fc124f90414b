import type { ReactNode } from "react";
import { replaceRoute, pushRoute, Route, useRoute } from "../state/route";
import { Column, Grid } from "./Grid";

interface Props<Row> {
  label: string;
  /** Must not be empty. */
  rows: Row[];
  columns: Column<Row>[];
  /** Returns the unique identifier of `row` in the route. */
  getRowId: (row: Row) => string;
  renderDetails: (row: Row) => ReactNode;
  /** Returns the route that a double click on `row` opens. */
  getRoute?: (row: Row) => Route;
}

/** A grid, with the details of its current row beside it. */
export function SplitPane<Row>({ getRowId, renderDetails, getRoute, ...gridProps }: Props<Row>) {
  const { row: id } = useRoute();
  const currentRow =
    (id && gridProps.rows.find((row) => getRowId(row) === id)) || gridProps.rows[0];
  return (
    <div className="split-pane">
      <Grid
        {...gridProps}
        isCurrent={(row) => row === currentRow}
        onSelect={(row) => replaceRoute({ row: getRowId(row) })}
        onOpen={getRoute && ((row) => pushRoute(getRoute(row)))}
      />
      <aside className="details">{renderDetails(currentRow)}</aside>
    </div>
  );
}
