// A virtualized table: only the visible rows are in the DOM.
import { KeyboardEvent, useId, useLayoutEffect, useMemo, useRef, useState } from "react";
import { Column, GridHeader, sortRows } from "./GridHeader";
import { useRoute } from "../state/route";
import { useSize } from "./useSize";

export type { Column };

const ROW_HEIGHT = 24;
const OVERSCAN_ROWS = 8;

interface Props<Row> {
  label: string;
  rows: Row[];
  columns: Column<Row>[];
  isCurrent?: (row: Row) => boolean;
  /** Called on a click or an arrow key. */
  onSelect?: (row: Row) => void;
  /** Called on a double click or Enter. */
  onOpen?: (row: Row) => void;
  /** Whether a single click also calls `onOpen`. */
  opensOnClick?: boolean;
  getRowClass?: (row: Row) => string;
}

function getCursorStep(key: string, pageRowCount: number): number | undefined {
  const steps: Record<string, number> = {
    ArrowDown: 1,
    ArrowUp: -1,
    PageDown: pageRowCount,
    PageUp: -pageRowCount,
    End: Infinity,
    Home: -Infinity,
  };
  return steps[key];
}

export function Grid<Row>(props: Props<Row>) {
  const { label, columns, isCurrent, onSelect, onOpen, opensOnClick, getRowClass } = props;
  const { sort } = useRoute();
  const rows = useMemo(() => sortRows(props.rows, columns, sort), [props.rows, columns, sort]);
  const scrollContainer = useRef<HTMLDivElement>(null);
  const { height } = useSize(scrollContainer);
  const [scrollTop, setScrollTop] = useState(0);
  const [cursorIndex, setCursorIndex] = useState(-1);
  const currentIndex = isCurrent
    ? rows.findIndex(isCurrent)
    : Math.min(cursorIndex, rows.length - 1);
  const id = useId();

  // Scroll a row that is just outside the viewport minimally, and center a more distant one.
  useLayoutEffect(() => {
    const element = scrollContainer.current as HTMLElement;
    const visibleHeight = element.clientHeight - 3 * ROW_HEIGHT;
    const offset = currentIndex * ROW_HEIGHT - element.scrollTop;
    const overflow = offset < 0 ? offset : Math.max(offset - visibleHeight, 0);
    if (currentIndex < 0 || overflow === 0) return;
    element.scrollTop += Math.abs(overflow) <= ROW_HEIGHT ? overflow : offset - visibleHeight / 2;
    setScrollTop(element.scrollTop);
  }, [currentIndex]);

  function selectRow(index: number) {
    setCursorIndex(index);
    onSelect?.(rows[index]);
  }

  function handleKeyDown(event: KeyboardEvent) {
    const step = getCursorStep(event.key, Math.floor(height / ROW_HEIGHT) - 2);
    if (event.target !== scrollContainer.current || rows.length === 0) return;
    if (step !== undefined) selectRow(Math.max(0, Math.min(currentIndex + step, rows.length - 1)));
    else if (event.key === "Enter" && currentIndex >= 0) onOpen?.(rows[currentIndex]);
    else return;
    event.preventDefault();
  }

  const renderedRowCount = Math.ceil(height / ROW_HEIGHT) + 2 * OVERSCAN_ROWS;
  const firstIndex = Math.max(
    0,
    Math.min(Math.floor(scrollTop / ROW_HEIGHT) - OVERSCAN_ROWS, rows.length - renderedRowCount),
  );
  const rowStyle = { gridTemplateColumns: columns.map(({ width }) => width).join(" ") };
  return (
    <div
      ref={scrollContainer}
      className="grid"
      role="grid"
      aria-label={label}
      aria-rowcount={rows.length + 1}
      aria-activedescendant={currentIndex >= 0 ? `${id}${currentIndex}` : undefined}
      tabIndex={0}
      onScroll={(event) => setScrollTop(event.currentTarget.scrollTop)}
      onKeyDown={handleKeyDown}
    >
      <GridHeader columns={columns} style={rowStyle} />
      <div
        className="grid-body"
        style={{ height: rows.length * ROW_HEIGHT, paddingTop: firstIndex * ROW_HEIGHT }}
      >
        {rows.slice(firstIndex, firstIndex + renderedRowCount).map((row, offset) => (
          <div
            key={firstIndex + offset}
            id={`${id}${firstIndex + offset}`}
            role="row"
            aria-rowindex={firstIndex + offset + 2}
            aria-selected={firstIndex + offset === currentIndex}
            className={`${getRowClass?.(row) ?? ""} ${opensOnClick ? "clickable" : ""}`}
            style={rowStyle}
            onClick={(event) => {
              if ((event.target as HTMLElement).closest("a, input")) return;
              if (opensOnClick) onOpen?.(row);
              else selectRow(firstIndex + offset);
            }}
            onDoubleClick={() => opensOnClick || onOpen?.(row)}
          >
            {columns.map((column, index) => (
              <div key={index} role="gridcell" className={column.cellClass}>
                {column.renderCell(row)}
              </div>
            ))}
          </div>
        ))}
      </div>
    </div>
  );
}
