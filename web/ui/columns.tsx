// Column definitions shared by several grids.
import type { CodeFunction } from "../data/codeCatalog";
import type { Unit } from "../data/responses";
import type { MetricData } from "../data/profile";
import { Attribution } from "../data/metricVector";
import { Amount, AmountBar } from "./Amount";
import { capitalizeText } from "./format";
import type { Column } from "./Grid";

export const FLEXIBLE_WIDTH = "minmax(200px, 1fr)";

/** A result of undefined leaves the cell blank. */
type ValueGetter<Row> = (row: Row) => number | null | undefined;

export function createAmountColumn<Row>(
  title: string,
  unit: Unit,
  getValue: ValueGetter<Row>,
): Column<Row> {
  return {
    title,
    width: `${Math.max(unit === "seconds" ? 74 : 90, 6.5 * title.length + 22)}px`,
    cellClass: "number",
    renderCell(row) {
      const amount = getValue(row);
      return amount === undefined ? null : <Amount value={amount} unit={unit} />;
    },
    getSortKey: (row) => getValue(row) ?? null,
  };
}

export function createBarColumn<Row>(
  title: string,
  unit: Unit,
  total: number | null,
  getValue: ValueGetter<Row>,
): Column<Row> {
  return {
    ...createAmountColumn(title, unit, getValue),
    width: "150px",
    renderCell(row) {
      const amount = getValue(row);
      return amount === undefined ? null : <AmountBar value={amount} unit={unit} total={total} />;
    },
  };
}

export function createTextColumn<Row>(
  title: string,
  width: string,
  getText: (row: Row) => string | number | null,
  cellClass?: Column<Row>["cellClass"],
): Column<Row> {
  const renderCell = (row: Row) => <span title={String(getText(row) ?? "")}>{getText(row)}</span>;
  return { title, width, cellClass, renderCell, getSortKey: getText };
}

export function createFunctionColumns<Row>(
  title: string,
  getFunction: (row: Row) => CodeFunction,
): Column<Row>[] {
  const renderCell = (row: Row) => (
    <span title={getFunction(row).name}>{getFunction(row).shortName}</span>
  );
  return [
    {
      title,
      width: FLEXIBLE_WIDTH,
      cellClass: "code",
      renderCell,
      getSortKey: (row) => getFunction(row).shortName,
    },
    createTextColumn(
      "Object",
      "minmax(110px, 0.4fr)",
      (row) => getFunction(row).objectName,
      "muted",
    ),
  ];
}

/**
 * Creates exclusive and inclusive columns for the first metric, and an inclusive column for each
 * other metric. A row for which `getKey` returns undefined has blank cells.
 */
export function createMetricColumns<Row>(
  [primaryData, ...secondaryData]: MetricData[],
  getKey: (row: Row) => number | undefined,
): Column<Row>[] {
  const createGetter =
    ({ vector, total }: MetricData, attribution: Attribution) =>
    (row: Row) => {
      const key = getKey(row);
      return key === undefined
        ? undefined
        : total === null
          ? null
          : vector.getValue(key, attribution);
    };
  const { title, unit, description } = primaryData.metric;
  return [
    {
      ...createBarColumn(
        `Excl. ${title}`,
        unit,
        primaryData.total,
        createGetter(primaryData, Attribution.Exclusive),
      ),
      tooltip: `${capitalizeText(description)}, excluding callees`,
    },
    {
      ...createBarColumn(
        `Incl. ${title}`,
        unit,
        primaryData.total,
        createGetter(primaryData, Attribution.Inclusive),
      ),
      tooltip: `${capitalizeText(description)}, including callees`,
    },
    ...secondaryData.map((metricData) => ({
      ...createAmountColumn(
        metricData.metric.title,
        metricData.metric.unit,
        createGetter(metricData, Attribution.Inclusive),
      ),
      tooltip: `${capitalizeText(metricData.metric.description)}, including callees`,
    })),
  ];
}
