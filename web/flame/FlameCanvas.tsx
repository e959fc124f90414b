import { greatest } from "d3-array";
import { KeyboardEvent, MouseEvent, useCallback, useMemo, useRef, useState } from "react";
import type { CodeFunction } from "../data/codeCatalog";
import type { Metric } from "../data/responses";
import { replaceRoute, pushRoute, useRoute } from "../state/route";
import { useTheme } from "../state/theme";
import { Canvas, Painter } from "../ui/Canvas";
import { matchesSearch } from "../ui/controls";
import { useSize } from "../ui/useSize";
import { FlameTooltip } from "./FlameTooltip";
import { Box, FlameGraph, getBoxPath } from "./model";
import { getBoxExtent, paintFlameGraph, ROW_HEIGHT } from "./paint";

function findAdjacentBox(rows: Box[][], box: Box, key: string): Box | undefined {
  const row = rows[box.depth];
  const boxes: Record<string, Box | undefined> = {
    ArrowUp: box.parent,
    ArrowDown: rows[box.depth + 1]?.find(({ parent }) => parent === box),
    ArrowLeft: row[row.indexOf(box) - 1],
    ArrowRight: row[row.indexOf(box) + 1],
  };
  return boxes[key];
}

/**
 * Returns the box at `selectedPath` if it belongs to function `functionId`, or else that
 * function's widest box.
 */
function findCurrentBox(
  rows: Box[][],
  functionId: string | undefined,
  selectedPath: string,
): Box | undefined {
  const boxes = rows.flatMap((row) => row.filter(({ func }) => func.id === functionId));
  return (
    boxes.find((box) => getBoxPath(box) === selectedPath) ?? greatest(boxes, ({ amount }) => amount)
  );
}

export function FlameCanvas({ graph, metric }: { graph: FlameGraph; metric: Metric }) {
  const { zoom, search, function: selectedId } = useRoute();
  const theme = useTheme();
  const scrollContainer = useRef<HTMLDivElement>(null);
  const { width, height } = useSize(scrollContainer);
  const [scrollTop, setScrollTop] = useState(0);
  const [selectedPath, setSelectedPath] = useState("");
  const [hoverState, setHoverState] = useState<{ box: Box; x: number; y: number }>();

  const zoomedBox = useMemo(() => graph.findBox(zoom), [graph, zoom]);
  const rows = useMemo(
    () => graph.getRows(zoomedBox, zoomedBox.amount / width),
    [graph, zoomedBox, width],
  );
  const currentBox = useMemo(
    () => findCurrentBox(rows, selectedId, selectedPath),
    [rows, selectedId, selectedPath],
  );
  const painter = useCallback<Painter>(
    (...canvasArguments) => {
      const isSearchMatch = search
        ? (func: CodeFunction) => matchesSearch(func.name, search)
        : undefined;
      paintFlameGraph(...canvasArguments, {
        rows,
        zoomedBox,
        scrollTop,
        theme,
        currentBox,
        isSearchMatch,
        isComparison: graph.isComparison,
      });
    },
    [graph, rows, zoomedBox, scrollTop, theme, currentBox, search],
  );

  function findBoxAtPointer({ nativeEvent: { offsetX, offsetY } }: MouseEvent): Box | undefined {
    return rows[Math.floor((offsetY + scrollTop) / ROW_HEIGHT)]?.find((box) => {
      const [left, boxWidth] = getBoxExtent(box, zoomedBox, width);
      return offsetX >= left && offsetX < left + boxWidth;
    });
  }

  function selectBox(box: Box | undefined) {
    setSelectedPath(box ? getBoxPath(box) : "");
    replaceRoute({ function: box?.parent ? box.func.id : undefined });
  }

  function zoomToBox(box: Box | undefined) {
    setHoverState(undefined);
    if (box) pushRoute({ zoom: getBoxPath(box) });
  }

  function handleKeyDown(event: KeyboardEvent<HTMLElement>) {
    const nextBox = event.altKey
      ? undefined
      : findAdjacentBox(rows, currentBox ?? zoomedBox, event.key);
    if (nextBox) {
      selectBox(nextBox);
      const y = nextBox.depth * ROW_HEIGHT;
      event.currentTarget.scrollTop = Math.min(y, Math.max(scrollTop, y + ROW_HEIGHT - height));
    } else if (event.key === "Enter") zoomToBox(currentBox);
    else if (event.key === "Backspace") zoomToBox(zoomedBox.parent);
    else return;
    event.preventDefault();
  }

  return (
    <div
      ref={scrollContainer}
      className="flame-graph"
      role="application"
      aria-label="Flame graph. Arrow keys select a frame, Enter zooms in and Backspace out."
      tabIndex={0}
      onKeyDown={handleKeyDown}
      onScroll={(event) => setScrollTop(event.currentTarget.scrollTop)}
    >
      <div style={{ height: Math.max(rows.length * ROW_HEIGHT, height) }}>
        <Canvas
          width={width}
          height={height}
          painter={painter}
          onClick={(event) => selectBox(findBoxAtPointer(event))}
          onDoubleClick={(event) => zoomToBox(findBoxAtPointer(event))}
          onMouseMove={(event) => {
            const box = findBoxAtPointer(event);
            setHoverState(box && { box, x: event.clientX, y: event.clientY });
          }}
          onMouseLeave={() => setHoverState(undefined)}
        />
      </div>
      {hoverState && <FlameTooltip {...hoverState} graph={graph} metric={metric} />}
    </div>
  );
}
