// The response types of the queries in src/report/web/web_queries.c. As in the JSON reports, times
// are in seconds and null means "not measured". Only metric vectors and totals are in nanoseconds.

export type Unit = "nanoseconds" | "seconds" | "bytes" | "count";

export interface Report<Row> {
  rows: Row[];
  notes: string[];
  warnings: string[];
}

export interface Metric {
  name: string;
  title: string;
  description: string;
  unit: Unit;
  /** Whether the `metrics` command has selected the metric. */
  selected: boolean;
  additive_over_time: boolean;
  /** The reason why the metric was not measured, or null if it was. */
  missing_reason: string | null;
}

export interface Run extends Report<Metric> {
  command: string | null;
  duration: number;
  page_bytes: number;
  metric: string;
  filter: string;
  estimated: boolean;
  experiments: { path: string; group: number }[];
}

export interface TimelineThread {
  experiment: number;
  number: number;
  name: string;
  lwp: number;
  start: number;
  end: number;
  /**
   * Base64 bytes, indexed by time bucket and then by thread state: the fraction of the bucket spent
   * in that state, scaled to 255.
   */
  states: string;
}

export interface HeapPeriod {
  start: number;
  end: number;
  peak: number;
}

export interface Sample {
  experiment: number;
  number: number;
  start: number;
  end: number;
  point: string;
  label: string | null;
}

export interface CodeResponse {
  functions: { name: string | null; short: string | null; file: string | null; object: number }[];
  lines: { function: number; file: number; number: number; source_line_key: number }[];
  files: { path: string | null }[];
  objects: { name: string | null }[];
}

export interface TreeResponse {
  depths: number[];
  lines: number[];
  nodes: number[];
  user_lines: number[];
}

export interface SourceLocation {
  function: string | null;
  file: string | null;
  line: number | null;
}

export interface Frame extends SourceLocation {
  inlined: boolean;
  object: string | null;
}

export interface Finding extends SourceLocation {
  finding: string;
  evidence: string | null;
  remedy: string | null;
}

export interface HeapRow {
  name: string;
  bytes: number;
  blocks: number;
  bpeak: number | null;
  binuse: number | null;
  bleak: number | null;
  methods?: HeapRow[] | null;
}

export interface HistogramBin {
  name: string;
  blocks: number;
  bytes: number;
}

export interface LockStackRow {
  sync: number;
  syncn: number | null;
  stack: Frame[];
}

export interface Lock {
  name: string;
  kind: string;
  pid: number;
  sync: number;
  syncn: number | null;
  waiters: LockStackRow[];
  holders: LockStackRow[];
}

export interface Deadlock {
  cycle: number;
  thread: number;
  lock: string;
  owner: number;
  stack: Frame[];
}

export interface Segment {
  experiment: number;
  sample: number;
  pid: number;
  start: string;
  size: number;
  access: string;
  resident: number | null;
  referenced: number | null;
  modified: number | null;
  pages: { first: number; count: number }[] | null;
  name: string | null;
}

export interface SourceRow {
  line: number;
  text: string | null;
  commentary: { text: string; missed: boolean }[] | null;
}

export interface DisassemblyRow {
  kind: "function" | "source" | "instruction";
  pc: number | null;
  length: number | null;
  file: string | null;
  line: number | null;
  instruction: string | null;
  target: string | null;
  text: string;
}

/** A row that also has metric values, keyed by metric name. */
export type WithMetrics<Row> = Row & Record<string, unknown>;

export type ThreadRow = WithMetrics<Omit<TimelineThread, "states"> & { pid: number }>;
export type OverviewRow = WithMetrics<Omit<Sample, "point"> & { total: number }>;

export interface Process {
  number: number;
  pid: number;
  parent: number;
  start: number;
  end: number;
  threads: number;
  ending: string;
  command: string | null;
}

/** The response type for each query name. */
export interface Responses {
  run: Run;
  code: CodeResponse;
  tree: TreeResponse;
  calls: { callers: number[]; callees: number[] };
  instructions: { objects: number[]; ends: number[] };
  timeline: Report<TimelineThread> & { heap: HeapPeriod[] };
  totals: Report<{ name: string; total: number | null }>;
  header: Report<Record<string, string | number | boolean | null>>;
  processes: Report<Process>;
  samples: Report<Sample>;
  advice: Report<Finding>;
  heapstat: Report<unknown> & { sizes?: HistogramBin[]; lifetimes?: HistogramBin[] };
  statistics: Report<{ name: string; value: number | null }>;
  address_space: Report<Segment>;
  threads: Report<ThreadRow>;
  overview: Report<OverviewRow>;
  locks: Report<Lock> & { deadlocks: Deadlock[] };
  types: Report<HeapRow>;
  [blame: `blame by ${string}`]: Report<HeapRow>;
  [source: `source ${string}`]: Report<SourceRow>;
  [disassembly: `disasm ${string}`]: Report<DisassemblyRow>;
}
