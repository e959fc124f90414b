// The two axes of the timeline: time, and sample intervals.
import { ticks } from "d3-array";
import type { MouseEvent } from "react";
import type { Sample } from "../data/responses";
import { Scope, updateSelection } from "../state/scope";
import { formatAmount, formatCssPercent } from "../ui/format";

export function TimeAxis({ duration, width }: { duration: number; width: number }) {
  const [unit, unitsPerSecond] = duration < 0.5 ? ["ms", 1000] : ["s", 1];
  const axisLength = duration * unitsPerSecond;
  // The last label needs space to its right.
  const tickValues = ticks(0, axisLength, width / 110).filter(
    (tick) => (1 - tick / axisLength) * width > 44,
  );
  return (
    <>
      {tickValues.map((tick) => (
        <span key={tick} className="tick" style={{ left: formatCssPercent(tick, axisLength) }}>
          {tick} {unit}
        </span>
      ))}
    </>
  );
}

/** If `extendsRange` is set, the current time range grows to include the sample interval. */
export function selectSample(
  scope: Scope,
  { start, end }: Pick<Sample, "start" | "end">,
  extendsRange = false,
) {
  const [startTime, endTime] = (extendsRange && scope.selection.time) || [start, end];
  updateSelection(scope, { time: [Math.min(startTime, start), Math.max(endTime, end)] });
}

interface Props {
  scope: Scope;
  samples: Sample[];
  duration: number;
  width: number;
}

export function SampleAxis({ scope, samples, duration, width }: Props) {
  const getPixelWidth = ({ start, end }: Sample) => ((end - start) / duration) * width;
  // Compared runs share the axis, which has space for the sample intervals of only one.
  const visibleSamples = samples.filter(
    (sample) => sample.experiment === 1 && (sample.label || getPixelWidth(sample) >= 2),
  );
  return (
    <>
      {visibleSamples.map((sample) => {
        const { number, start, end, label, point } = sample;
        const name = label || (point === "pause" ? "paused" : "");
        const rangeText = `${formatAmount(start, "seconds")} to ${formatAmount(end, "seconds")}`;
        return (
          <button
            key={number}
            className={`sample ${label ? "labeled" : point}`}
            style={{
              left: formatCssPercent(start, duration),
              width: formatCssPercent(end - start, duration),
            }}
            title={`Sample ${number}${name && `, ${name}`}: ${rangeText}`}
            tabIndex={-1}
            onClick={(event: MouseEvent) => selectSample(scope, sample, event.shiftKey)}
          >
            {getPixelWidth(sample) > 22 && `${number} ${name}`}
          </button>
        );
      })}
    </>
  );
}
