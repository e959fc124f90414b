import { max } from "d3-array";
import { decodeBase64 } from "../data/fileSource";
import type { HeapPeriod, TimelineThread } from "../data/responses";
import { getThemeProperty } from "../state/theme";
import type { Painter } from "../ui/Canvas";
import { THREAD_STATES } from "../ui/states";

const FRACTION_SCALE = 255;

/** Draws each time bucket as a stacked column of its thread state fractions. */
export function createThreadPainter(thread: TimelineThread, duration: number): Painter {
  const fractions = decodeBase64(thread.states);
  const bucketCount = fractions.length / THREAD_STATES.length;
  return (context, width, height) => {
    const colors = THREAD_STATES.map((state) => getThemeProperty(`state-${state}`));
    context.fillStyle = getThemeProperty("track");
    const lifetimeExtent = [thread.start, thread.end - thread.start].map(
      (time) => (time / duration) * width,
    );
    context.fillRect(lifetimeExtent[0], 0, Math.max(lifetimeExtent[1], 1), height);
    const getBucketX = (bucket: number) => Math.round((bucket * width) / bucketCount);
    for (let bucket = 0; bucket < bucketCount; bucket++) {
      const bucketFractions = fractions.subarray(
        bucket * THREAD_STATES.length,
        (bucket + 1) * THREAD_STATES.length,
      );
      // The fractions can sum to slightly more than 1, since time is attributed retroactively.
      const scale =
        height /
        Math.max(
          FRACTION_SCALE,
          bucketFractions.reduce((sum, fraction) => sum + fraction, 0),
        );
      let bottom = height;
      bucketFractions.forEach((fraction, state) => {
        if (!fraction) return;
        context.fillStyle = colors[state];
        bottom -= fraction * scale;
        context.fillRect(
          getBucketX(bucket),
          bottom,
          getBucketX(bucket + 1) - getBucketX(bucket),
          fraction * scale,
        );
      });
    }
  };
}

/**
 * Draws a line through `points`, which are ordered by x, and fills the area down to `baselineY`.
 */
export function paintCurve(
  context: CanvasRenderingContext2D,
  points: number[][],
  baselineY: number,
  colorName: string,
) {
  if (points.length === 0) return;
  context.beginPath();
  points.forEach(([x, y]) => context.lineTo(x, y));
  context.strokeStyle = context.fillStyle = getThemeProperty(colorName);
  context.lineWidth = 1.5;
  context.lineJoin = "round";
  context.stroke();
  context.lineTo(points[points.length - 1][0], baselineY);
  context.lineTo(points[0][0], baselineY);
  context.globalAlpha = 0.2;
  context.fill();
}

export const getPeakBytes = (periods: HeapPeriod[]) => max(periods, ({ peak }) => peak) ?? 0;

export function createHeapPainter(periods: HeapPeriod[], duration: number): Painter {
  const peakBytes = getPeakBytes(periods) || 1;
  return (context, width, height) => {
    const points = periods.flatMap(({ start, end, peak }) =>
      [start, end].map((time) => [
        (time / duration) * width,
        height - 1 - (peak / peakBytes) * (height - 3),
      ]),
    );
    paintCurve(context, points, height, "heap");
  };
}
