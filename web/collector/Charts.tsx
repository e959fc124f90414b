// Charts of the running process over the last two minutes.
import { max } from "d3-array";
import { useRef } from "react";
import { paintCurve } from "../timeline/paint";
import { Canvas, Painter } from "../ui/Canvas";
import { formatAmount, formatPercent } from "../ui/format";
import { useSize } from "../ui/useSize";
import type { StatusSnapshot } from "./session";

type ChartValue = number | null | undefined;

interface ChartSpec {
  title: string;
  color: string;
  getValue: (snapshot: StatusSnapshot) => ChartValue;
  /** The value is a cumulative counter, displayed as its increase per second. */
  isRate?: boolean;
  needsHeap?: boolean;
  /** A lower bound for the maximum of the y axis. */
  minAxisMaximum?: number;
  formatValue: (value: number) => string;
}

const formatBytes = (value: number) => formatAmount(value, "bytes");

const CHART_SPECS: ChartSpec[] = [
  {
    title: "CPU",
    color: "state-user",
    getValue: ({ process }) => process.cpu,
    isRate: true,
    minAxisMaximum: 1,
    formatValue: (value) => formatPercent(value, 1),
  },
  {
    title: "Resident",
    color: "accent",
    getValue: ({ process }) => process.resident,
    formatValue: formatBytes,
  },
  {
    title: "Heap in use",
    color: "heap",
    getValue: ({ recording }) => recording?.heap,
    needsHeap: true,
    formatValue: formatBytes,
  },
  {
    title: "Allocations",
    color: "state-system",
    getValue: ({ recording }) => recording?.allocations,
    isRate: true,
    needsHeap: true,
    formatValue: (value) => `${formatAmount(value, "count")} /s`,
  },
];

/** The window of the moving average of a rate. Consecutive snapshots can be very close in time. */
const RATE_WINDOW_SNAPSHOTS = 3;
const MIN_AXIS_SECONDS = 10;

/** Returns [time, value] pairs. */
function computePoints({ getValue, isRate }: ChartSpec, snapshots: StatusSnapshot[]): number[][] {
  const points = snapshots.flatMap((snapshot) => {
    const value = getValue(snapshot);
    return typeof value === "number" ? [[snapshot.process.time, value]] : [];
  });
  if (!isRate) return points;
  return points.slice(1).map(([time, value], index) => {
    const [earlierTime, earlierValue] = points[Math.max(index + 1 - RATE_WINDOW_SNAPSHOTS, 0)];
    return [time, Math.max(value - earlierValue, 0) / (time - earlierTime)];
  });
}

function Chart({ spec, points }: { spec: ChartSpec; points: number[][] }) {
  const plotElement = useRef<HTMLDivElement>(null);
  const painter: Painter = (context, width, height) => {
    if (points.length === 0) return;
    const [startTime] = points[0];
    const axisSeconds = Math.max(points[points.length - 1][0] - startTime, MIN_AXIS_SECONDS);
    const axisMaximum =
      Math.max(max(points, ([, value]) => value) ?? 0, spec.minAxisMaximum ?? 1) * 1.1;
    const pixelPoints = points.map(([time, value]) => [
      ((time - startTime) / axisSeconds) * width,
      (height - 1) * (1 - value / axisMaximum),
    ]);
    paintCurve(context, pixelPoints, height, spec.color);
  };
  return (
    <section className="card chart" aria-label={spec.title}>
      <h3>
        {spec.title}{" "}
        <output>{points.length ? spec.formatValue(points[points.length - 1][1]) : "n/a"}</output>
      </h3>
      <div ref={plotElement}>
        <Canvas {...useSize(plotElement)} painter={painter} />
      </div>
    </section>
  );
}

export function Charts({
  snapshots,
  isHeapTraced,
}: {
  snapshots: StatusSnapshot[];
  isHeapTraced: boolean;
}) {
  return (
    <div className="charts">
      {CHART_SPECS.map((spec) => (
        <Chart
          key={spec.title}
          spec={spec}
          points={spec.needsHeap && !isHeapTraced ? [] : computePoints(spec, snapshots)}
        />
      ))}
    </div>
  );
}
