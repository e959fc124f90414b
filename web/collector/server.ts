// The HTTP client for `perfdbg gui`. See src/cli/gui/gui_api.c.
import { Selection, formatTimeRange } from "../data/selection";
import type { PartitionedResponse, DataSource } from "../data/dataSource";

export interface LogEntry {
  number: number;
  kind: "command" | "output" | "message" | "error" | "target";
  text: string;
}

export type DataKind = "profile" | "heaptrace" | "synctrace" | "address_space";

export interface Status {
  program: string | null;
  arguments: string;
  data: Record<DataKind, boolean>;
  process: {
    pid: number;
    launched: boolean;
    halted: boolean;
    time: number;
    cpu: number | null;
    resident: number | null;
  } | null;
  recording: {
    path: string;
    paused: boolean;
    elapsed: number;
    samples: number;
    allocations: number;
    heap: number;
  } | null;
  loaded: boolean;
  generation: number;
  done: number;
  busy: boolean;
  log: { shell: LogEntry[]; target: LogEntry[]; next: number };
}

const token = new URLSearchParams(location.search).get("token") ?? "";

async function fetchJson(path: string, parameters: Record<string, string>, options?: RequestInit) {
  const response = await fetch(`${path}?${new URLSearchParams({ token, ...parameters })}`, options);
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

let pendingQueryCount = 0;

/**
 * Requests a reload of an open experiment only while no query is pending. Otherwise every query
 * could become stale before it completes.
 */
export const fetchStatus = (firstLogNumber: number): Promise<Status> =>
  fetchJson("status", { since: String(firstLogNumber), latest: pendingQueryCount ? "0" : "1" });

export const postCommand = (text: string) =>
  fetchJson("command", {}, { method: "POST", body: text });

/** Executes queries against one generation of the loaded experiments. */
export class ServerSource implements DataSource {
  constructor(private readonly generation: number) {}

  async executeQuery(name: string, { time, threads }: Selection): Promise<PartitionedResponse> {
    pendingQueryCount++;
    const response = await fetchJson("query", {
      name,
      generation: String(this.generation),
      ...(time && { time: formatTimeRange(time) }),
      ...(threads && { threads: threads.join(",") }),
    }).finally(() => pendingQueryCount--);
    if (response.error) throw new Error(response.error);
    // Never resolves: the next status has the new generation, and the view then repeats the query.
    if (response.stale) return new Promise(() => undefined);
    return { partitions: [response], isUnfiltered: false };
  }

  snapSelection(selection: Selection): Selection {
    return selection;
  }

  isPartitionedByTime(): boolean {
    return false;
  }
}
