import { PointerEvent, RefObject, useRef, useState } from "react";
import type { TimeRange } from "../data/selection";

/** A pointer movement of less than DRAG_THRESHOLD_PIXELS counts as a click. */
const DRAG_THRESHOLD_PIXELS = 4;

/** Selects a time range by dragging across `ruler`, whose width represents `duration` seconds. */
export function useBrush(
  ruler: RefObject<HTMLElement | null>,
  duration: number,
  onRangeSelect: (range: TimeRange) => void,
) {
  const originX = useRef<number>(undefined);
  const [draggedRange, setDraggedRange] = useState<TimeRange>();

  function convertPixelToTime(x: number): number {
    const { left, width } = (ruler.current as HTMLElement).getBoundingClientRect();
    const time = ((x - left) / width) * duration;
    // Round to the time resolution of one pixel.
    const digitCount = Math.min(Math.max(Math.ceil(-Math.log10(duration / width)), 0), 9);
    return time >= duration ? duration : Number(Math.max(time, 0).toFixed(digitCount));
  }

  function getDraggedRange({ clientX }: PointerEvent): TimeRange | undefined {
    if (
      originX.current === undefined ||
      Math.abs(clientX - originX.current) < DRAG_THRESHOLD_PIXELS
    )
      return undefined;
    const endpoints = [convertPixelToTime(originX.current), convertPixelToTime(clientX)];
    return [Math.min(...endpoints), Math.max(...endpoints)];
  }

  function endDrag() {
    originX.current = undefined;
    setDraggedRange(undefined);
  }

  const handlers = {
    onPointerDown(event: PointerEvent) {
      const isOnRuler =
        event.clientX >= (ruler.current as HTMLElement).getBoundingClientRect().left;
      originX.current = event.button === 0 && isOnRuler ? event.clientX : undefined;
    },
    onPointerMove(event: PointerEvent) {
      const range = event.buttons ? getDraggedRange(event) : undefined;
      if (range) event.currentTarget.setPointerCapture(event.pointerId);
      setDraggedRange(range);
    },
    onPointerUp(event: PointerEvent) {
      const range = getDraggedRange(event);
      endDrag();
      if (range && range[0] < range[1]) onRangeSelect(range);
    },
    onPointerCancel: endDrag,
  };
  return { draggedRange, handlers };
}
