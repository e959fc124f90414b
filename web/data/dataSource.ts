import type { Selection } from "./selection";

export interface PartitionedResponse {
  /** One response for each disjoint partition of the selection. */
  partitions: unknown[];
  /** The selection could not be applied, so the response covers the whole run. */
  isUnfiltered: boolean;
}

/** Executes queries, against either the data embedded in the HTML file or `perfdbg gui`. */
export interface DataSource {
  executeQuery(name: string, selection: Selection): Promise<PartitionedResponse>;
  /** Returns the supported selection that is nearest to `selection`. */
  snapSelection(selection: Selection): Selection;
  /** Whether a response for `selection` would have partitions for different time ranges. */
  isPartitionedByTime(selection: Selection): boolean;
}
