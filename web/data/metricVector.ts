// One metric's sums, indexed by key. See src/report/web/web_metric_vectors.h.

export type VectorKind =
  | "functions"
  | "source_lines"
  | "instructions"
  | "calls"
  | "user_lines"
  | "stacks"
  | "before"
  | "after";

/** Selects one of a key's two sums. Vectors keyed by stack or user line have only the first. */
export enum Attribution {
  Exclusive = 0,
  Inclusive = 1,
  FromCaller = Exclusive,
  ToCallee = Inclusive,
}

export class MetricVector {
  private readonly sums: [Float64Array, Float64Array];

  /** Sums `encodedVectors`. Each is a flat list of triples: key delta, first sum, second sum. */
  constructor(encodedVectors: number[][]) {
    let size = 1;
    for (const triples of encodedVectors) {
      let key = 0;
      for (let i = 0; i < triples.length; i += 3) key += triples[i];
      size = Math.max(size, key + 1);
    }
    this.sums = [new Float64Array(size), new Float64Array(size)];
    for (const triples of encodedVectors)
      for (let i = 0, key = 0; i < triples.length; i += 3) {
        key += triples[i];
        this.sums[0][key] += triples[i + 1];
        this.sums[1][key] += triples[i + 2];
      }
  }

  get size(): number {
    return this.sums[0].length;
  }

  getValue(key: number, attribution = Attribution.Exclusive): number {
    return key < this.size ? this.sums[attribution][key] : 0;
  }

  /** Returns the keys whose sum is nonzero, in descending order of that sum. */
  rankKeys(attribution = Attribution.Exclusive): number[] {
    const sums = this.sums[attribution];
    const keys: number[] = [];
    for (let key = 1; key < sums.length; key++) if (sums[key]) keys.push(key);
    return keys.sort((a, b) => sums[b] - sums[a]);
  }
}
