import { mergeReports } from "./mergeReports";
import { CodeCatalog } from "./codeCatalog";
import type { Metric, Responses, Run } from "./responses";
import { WHOLE_RUN, Selection } from "./selection";
import { MetricVector, VectorKind } from "./metricVector";
import type { DataSource } from "./dataSource";
import { CallTree } from "./callTree";

/** A metric's total for one selection. */
export interface MetricTotal {
  metric: Metric;
  total: number | null;
  /** The reason why `total` is null. */
  missingReason?: string;
}

export interface MetricData extends MetricTotal {
  vector: MetricVector;
}

export type QueryResult<Name extends keyof Responses> = Responses[Name] & { isUnfiltered: boolean };

const NOT_ADDITIVE_MESSAGE =
  "this metric is not additive over time, so an HTML file has it only for the whole run; clear " +
  "the selection, or use 'perfdbg gui'";

/** Bounds memory use: a metric vector keyed by stack can take megabytes. */
const MAX_CACHED_RESPONSES = 100;

/** One generation of the loaded experiments, with an LRU cache of query responses. */
export class Profile {
  private readonly responseCache = new Map<string, Promise<unknown>>();
  private callTree?: Promise<CallTree>;

  private constructor(
    readonly dataSource: DataSource,
    readonly run: Run,
    readonly codeCatalog: CodeCatalog,
  ) {}

  static async open(dataSource: DataSource): Promise<Profile> {
    const queryWholeRun = async <Name extends keyof Responses>(name: Name) =>
      (await dataSource.executeQuery(name, WHOLE_RUN)).partitions[0] as Responses[Name];
    const [run, codeCatalog] = await Promise.all([queryWholeRun("run"), queryWholeRun("code")]);
    return new Profile(dataSource, run, new CodeCatalog(codeCatalog));
  }

  /** Returns the metric called `name`, or the default metric if there is none. */
  getMetric(name: string): Metric {
    const findMetric = (metricName: string) =>
      this.run.rows.find((metric) => metric.name === metricName);
    return findMetric(name) ?? (findMetric(this.run.metric) as Metric);
  }

  /** Prefixes a thread or sample `number` with `experiment` if several experiments are loaded. */
  formatQualifiedNumber(experiment: number, number: number): string | number {
    return this.run.experiments.length > 1 ? `${experiment}.${number}` : number;
  }

  private getCachedResponse<Value>(
    name: string,
    selection: Selection,
    loadResponse: () => Promise<Value>,
  ) {
    const key = JSON.stringify([name, selection]);
    const response = this.responseCache.get(key) ?? loadResponse();
    this.responseCache.delete(key);
    this.responseCache.set(key, response);
    const [oldestKey] = this.responseCache.keys();
    if (this.responseCache.size > MAX_CACHED_RESPONSES) this.responseCache.delete(oldestKey);
    return response as Promise<Value>;
  }

  private getNonAdditiveMetrics(selection: Selection): Set<string> {
    const metrics = this.dataSource.isPartitionedByTime(selection) ? this.run.rows : [];
    return new Set(metrics.filter((metric) => !metric.additive_over_time).map(({ name }) => name));
  }

  executeQuery<Name extends keyof Responses>(
    name: Name,
    selection = WHOLE_RUN,
  ): Promise<QueryResult<Name>> {
    return this.getCachedResponse(name, selection, async () => {
      const { partitions, isUnfiltered } = await this.dataSource.executeQuery(name, selection);
      return {
        ...(mergeReports(partitions, this.getNonAdditiveMetrics(selection)) as Responses[Name]),
        isUnfiltered,
      };
    });
  }

  loadCallTree(): Promise<CallTree> {
    this.callTree ??= this.dataSource
      .executeQuery("tree", WHOLE_RUN)
      .then(({ partitions }) => new CallTree(partitions[0] as Responses["tree"], this.codeCatalog));
    return this.callTree;
  }

  async loadTotal(name: string, selection: Selection): Promise<MetricTotal> {
    const metric = this.getMetric(name);
    if (metric.missing_reason) return { metric, total: null, missingReason: metric.missing_reason };
    if (this.getNonAdditiveMetrics(selection).has(name))
      return { metric, total: null, missingReason: NOT_ADDITIVE_MESSAGE };
    const { rows } = await this.executeQuery("totals", selection);
    return { metric, total: rows.find((row) => row.name === metric.name)?.total ?? null };
  }

  async loadMetricData(
    kind: VectorKind,
    metric: string,
    selection: Selection,
  ): Promise<MetricData> {
    const total = await this.loadTotal(metric, selection);
    if (!total.total) return { ...total, vector: new MetricVector([]) };
    const name = `vector ${kind} ${total.metric.name}`;
    const loadVector = async () =>
      new MetricVector(
        (await this.dataSource.executeQuery(name, selection)).partitions as number[][],
      );
    return { ...total, vector: await this.getCachedResponse(name, selection, loadVector) };
  }

  /** Loads `metric`, followed by at most `maxOtherMetrics` other selected and measured metrics. */
  loadColumnData(
    kind: VectorKind,
    metric: string,
    selection: Selection,
    maxOtherMetrics = 3,
  ): Promise<MetricData[]> {
    const otherMetrics = this.run.rows.filter(
      (row) => row.selected && !row.missing_reason && row.name !== metric,
    );
    otherMetrics.sort((a, b) => Number(a.unit === "count") - Number(b.unit === "count"));
    const metricNames = [metric, ...otherMetrics.slice(0, maxOtherMetrics).map(({ name }) => name)];
    return Promise.all(metricNames.map((name) => this.loadMetricData(kind, name, selection)));
  }
}
