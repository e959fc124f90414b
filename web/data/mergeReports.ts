// Merges the reports of the disjoint partitions of a selection. Each report contains its own
// aggregation rules: see src/report/table/aggregation.h.
import { groups, max, sum } from "d3-array";

type Row = Record<string, unknown>;

interface AggregationRule {
  /** The key columns: rows that are equal in all of `keys` merge into one. */
  keys: string[];
  /** The columns that merge to their maximum. Other numeric columns are summed. */
  max?: string[];
  /** The key values of the rows in which every numeric column merges to its maximum. */
  max_rows?: Row[];
  /** If some of the rows to merge are not null in an `exact` column, the others are dropped. */
  exact?: string[];
  /** Maps each column that contains rows to the key column of those rows. */
  nested?: Record<string, string>;
}

interface PartitionReport extends Row {
  notes: string[];
  /** The rule for "rows" and for each section. Absent if the data was not recorded. */
  aggregation?: Record<string, AggregationRule>;
}

/** Merges `rows`, which have equal keys, into one row. */
function mergeRowGroup(rows: Row[], rule: AggregationRule, nonAdditiveColumns: Set<string>): Row {
  const exactRows = rows.filter((row) => rule.exact?.some((column) => row[column] !== null));
  const inputRows = exactRows.length ? exactRows : rows;
  const mergedRow = { ...inputRows[0] };
  const isGaugeRow = rule.max_rows?.some((keyValues) =>
    rule.keys.every((column) => keyValues[column] === mergedRow[column]),
  );
  for (const column of Object.keys(mergedRow)) {
    const values = inputRows.map((row) => row[column]).filter((value) => value !== null);
    const nestedKey = rule.nested?.[column];
    if (nonAdditiveColumns.has(column)) mergedRow[column] = null;
    else if (nestedKey && values.length)
      mergedRow[column] = mergeRows(
        values.flat() as Row[],
        { keys: [nestedKey] },
        nonAdditiveColumns,
      );
    else if (typeof values[0] === "number" && !rule.keys.includes(column))
      mergedRow[column] =
        isGaugeRow || rule.max?.includes(column)
          ? max(values as number[])
          : sum(values as number[]);
  }
  return mergedRow;
}

function mergeRows(rows: Row[], rule: AggregationRule, nonAdditiveColumns: Set<string>): Row[] {
  const encodeKeys = (row: Row) => JSON.stringify(rule.keys.map((column) => row[column]));
  return groups(rows, encodeKeys).map(([, group]) =>
    mergeRowGroup(group, rule, nonAdditiveColumns),
  );
}

/**
 * The result has the notes that all `partitions` share, and null in `nonAdditiveColumns`. A member
 * without an aggregation rule has the first partition's value.
 */
export function mergeReports(partitions: unknown[], nonAdditiveColumns: Set<string>): unknown {
  const reports = partitions as PartitionReport[];
  if (reports.length === 1) return reports[0];
  const notes = reports[0].notes.filter((note) =>
    reports.every((otherReport) => otherReport.notes.includes(note)),
  );
  const mergedReport: Row = { ...reports[0], notes };
  const rules = new Map(reports.flatMap(({ aggregation }) => Object.entries(aggregation ?? {})));
  for (const [section, rule] of rules) {
    const rows = reports.flatMap((report) => (report[section] ?? []) as Row[]);
    mergedReport[section] = mergeRows(rows, rule, nonAdditiveColumns);
  }
  return mergedReport;
}
