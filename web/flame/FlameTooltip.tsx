import type { Metric } from "../data/responses";
import { getBaseName, formatAmount, formatChange, formatPercent } from "../ui/format";
import { Box, getDifference, FlameGraph } from "./model";

interface Props {
  graph: FlameGraph;
  metric: Metric;
  box: Box;
  x: number;
  y: number;
}

const POINTER_OFFSET_PIXELS = 14;

export function FlameTooltip({ graph, metric: { title, unit }, box, x, y }: Props) {
  const { func, amount, baseline } = box;
  // Position the tooltip on the side of the pointer that has more space.
  const position = {
    ...(x < innerWidth / 2
      ? { left: x + POINTER_OFFSET_PIXELS }
      : { right: innerWidth - x + POINTER_OFFSET_PIXELS }),
    ...(y < innerHeight * 0.75
      ? { top: y + POINTER_OFFSET_PIXELS }
      : { bottom: innerHeight - y + POINTER_OFFSET_PIXELS }),
  };
  const valueText = graph.isComparison
    ? `${formatAmount(baseline, unit)} → ${formatAmount(amount - baseline, unit)} (${formatChange(getDifference(box), unit)})`
    : `${formatAmount(amount, unit)} (${formatPercent(amount, graph.root.amount)})`;
  return (
    <div className="tooltip" role="tooltip" style={position}>
      <div className="name">{func.name}</div>
      <div>
        {title}: <b>{valueText}</b>
      </div>
      <div className="muted">
        {[func.file && getBaseName(func.file), func.objectName].filter(Boolean).join(" · ")}
      </div>
    </div>
  );
}
