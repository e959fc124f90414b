// Logic shared by the source and disassembly views.
import { max } from "d3-array";
import type { MetricData } from "../data/profile";
import { Attribution } from "../data/metricVector";
import { createMetricColumns } from "../ui/columns";
import type { Column } from "../ui/Grid";

/** The default of `sthresh`, as a fraction. */
const HOT_THRESHOLD = 0.75;

/** The number of secondary metric columns, kept low to reserve the width for the code column. */
export const MAX_OTHER_METRICS = 1;

/**
 * Returns the metric columns, which are blank for rows without events, and functions for a row's
 * weight and CSS class.
 */
export function annotateRows<Row extends { key?: number }>(rows: Row[], metricData: MetricData[]) {
  const getWeight = ({ key }: Row) =>
    metricData[0].vector.getValue(key ?? 0, Attribution.Inclusive);
  const maxWeight = max(rows, getWeight) ?? 0;
  const hasEvents = (key = 0) =>
    metricData.some(({ vector }) => vector.getValue(key, Attribution.Inclusive));

  const columns: Column<Row>[] = createMetricColumns(metricData, ({ key }: Row) =>
    hasEvents(key) ? key : undefined,
  ).map((column) => ({ ...column, getSortKey: undefined }));
  return {
    columns,
    getWeight,
    getRowClass: (row: Row) =>
      getWeight(row) && getWeight(row) >= HOT_THRESHOLD * maxWeight ? "hot" : "",
  };
}

/** Returns a grid track size that fits the longest of `texts`, so that all rows scroll together. */
export const getCodeColumnWidth = (texts: string[]) =>
  `minmax(${Math.min(max(texts, ({ length }) => length) ?? 0, 300) * 7.3 + 24}px, 1fr)`;
