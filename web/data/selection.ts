/** In seconds, like the argument of `time_select`. */
export type TimeRange = readonly [startTime: number, endTime: number];

/** An absent field selects all times or all threads. */
export interface Selection {
  time?: TimeRange;
  threads?: readonly number[];
}

export const WHOLE_RUN: Selection = {};

/** Avoids exponent notation, whose minus sign would be parsed as the range separator. */
const formatSeconds = (seconds: number) => seconds.toFixed(9).replace(/\.?0+$/, "");

export const formatTimeRange = (range: TimeRange) => range.map(formatSeconds).join("-");

/** Parses "START-END". START defaults to 0 and END to `duration`. */
export function parseTimeRange(text: string, duration: number): TimeRange | undefined {
  const match = /^\s*([\d.]*)\s*[-–]\s*([\d.]*)\s*$/.exec(text);
  const range: TimeRange | null = match && [
    Number(match[1]),
    match[2] ? Number(match[2]) : duration,
  ];
  return range && range[0] < range[1] ? range : undefined;
}

export function parseThreads(text: string): number[] | undefined {
  const numbers = text.split(",").filter((token) => /^\d+$/.test(token));
  return numbers.length ? numbers.map(Number) : undefined;
}
