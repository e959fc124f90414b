// Reads the query responses that `html` embeds in the file. See src/report/web/web_file.c and
// web_grid.h.
import { cross, least } from "d3-array";
import { WHOLE_RUN, parseThreads, Selection, TimeRange } from "./selection";
import type { PartitionedResponse, DataSource } from "./dataSource";

declare const DecompressionStream: new (format: string) => TransformStream;

interface Period {
  start: number;
  end: number;
  sample: number;
}

/** Queries whose data is recorded once per sample interval, not per event. */
const PER_SAMPLE_QUERIES = ["statistics", "address_space"];

export function decodeBase64(text: string): Uint8Array<ArrayBuffer> {
  const binaryText = atob(text);
  const bytes = new Uint8Array(binaryText.length);
  for (let i = 0; i < binaryText.length; i++) bytes[i] = binaryText.charCodeAt(i);
  return bytes;
}

function decompressJson(base64: string): Promise<unknown> {
  const bytes = new Response(decodeBase64(base64)).body as ReadableStream;
  return new Response(bytes.pipeThrough(new DecompressionStream("deflate"))).json();
}

/**
 * Returns the 1-based numbers of the `items` that satisfy `predicate`. Returns [0], which denotes
 * all items, if all or none do.
 */
function findMatchingNumbers<Item>(items: Item[], predicate: (item: Item) => boolean): number[] {
  const numbers = items.flatMap((item, index) => (predicate(item) ? [index + 1] : []));
  return numbers.length === items.length || numbers.length === 0 ? [0] : numbers;
}

export class FileSource implements DataSource {
  private constructor(
    private readonly responses: Map<string, string>,
    private readonly periods: Period[],
    private readonly threadGroups: number[][],
  ) {}

  static async open(json: string): Promise<FileSource> {
    const responses: Record<string, string> = JSON.parse(json);
    const grid = (await decompressJson(responses.grid)) as {
      periods: Period[];
      thread_groups: string[];
    };
    const threadGroups = grid.thread_groups.map((threadList) => parseThreads(threadList) ?? []);
    return new FileSource(new Map(Object.entries(responses)), grid.periods, threadGroups);
  }

  private findPeriods({ time }: Selection): number[] {
    return findMatchingNumbers(
      this.periods,
      ({ start, end }) => !time || (start < time[1] && end > time[0]),
    );
  }

  private findThreadGroups({ threads }: Selection): number[] {
    return findMatchingNumbers(
      this.threadGroups,
      (threadGroup) => !threads || threadGroup.some((number) => threads.includes(number)),
    );
  }

  private snapTime([startTime, endTime]: TimeRange): TimeRange {
    const start = least(this.periods, (period) => Math.abs(period.start - startTime))?.start ?? 0;
    const laterPeriods = this.periods.filter((period) => period.end > start);
    return [start, least(laterPeriods, (period) => Math.abs(period.end - endTime))?.end ?? endTime];
  }

  snapSelection(selection: Selection): Selection {
    const time = selection.time && this.snapTime(selection.time);
    const threadGroups = this.findThreadGroups(selection);
    return {
      time: this.findPeriods({ time })[0] ? time : undefined,
      threads: threadGroups[0]
        ? threadGroups.flatMap((number) => this.threadGroups[number - 1])
        : undefined,
    };
  }

  isPartitionedByTime(selection: Selection): boolean {
    return this.findPeriods(selection).length > 1;
  }

  private buildKeys(name: string, periods: number[], threadGroups: number[]): string[] {
    return cross(periods, threadGroups, (period, threadGroup) =>
      period || threadGroup ? `${name}@${period},${threadGroup}` : name,
    );
  }

  /** Returns one key per sample interval, since all of its periods have the same response. */
  private buildPerSampleKeys(name: string, periods: number[]): string[] {
    const getSample = (number: number) => this.periods[number - 1]?.sample;
    const firstPeriods = periods.filter(
      (number, i) => i === 0 || getSample(number) !== getSample(periods[i - 1]),
    );
    return this.buildKeys(name, firstPeriods, [0]);
  }

  async executeQuery(name: string, selection: Selection): Promise<PartitionedResponse> {
    const hasResponse = (key: string) => this.responses.has(key);
    const periods = this.findPeriods(selection);
    let keys = this.buildKeys(name, periods, this.findThreadGroups(selection));
    // The file omits metric vectors that are all zeros.
    if (name.startsWith("vector ")) keys = keys.filter(hasResponse);
    else if (!hasResponse(name)) throw new Error(LISTING_OMITTED_MESSAGE);
    else if (PER_SAMPLE_QUERIES.includes(name)) keys = this.buildPerSampleKeys(name, periods);
    if (!keys.every(hasResponse))
      return { ...(await this.executeQuery(name, WHOLE_RUN)), isUnfiltered: true };
    const partitions = await Promise.all(
      keys.map((key) => decompressJson(this.responses.get(key) as string)),
    );
    return { partitions, isUnfiltered: false };
  }
}

const LISTING_OMITTED_MESSAGE =
  "This file has no listing for this code. It contains listings only for the readable code with " +
  "the highest metric values; run 'perfdbg gui' on the experiment to see any other.";
