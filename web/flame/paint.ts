import type { CodeFunction } from "../data/codeCatalog";
import { getThemeProperty, Theme } from "../state/theme";
import { Box, getDifference } from "./model";

export const ROW_HEIGHT = 20;

export interface PaintOptions {
  rows: Box[][];
  zoomedBox: Box;
  /** The vertical scroll offset, in pixels. */
  scrollTop: number;
  theme: Theme;
  isComparison: boolean;
  currentBox?: Box;
  /** Defined only while a search is active. */
  isSearchMatch?: (func: CodeFunction) => boolean;
}

/** Returns the left edge and width of `box`. Ancestors of `zoomedBox` span the full `width`. */
export function getBoxExtent(box: Box, zoomedBox: Box, width: number): [number, number] {
  if (box.depth <= zoomedBox.depth) return [0, width];
  const scale = width / zoomedBox.amount;
  return [(box.offset - zoomedBox.offset) * scale, box.amount * scale];
}

function hashText(text: string): number {
  let value = 0;
  for (let i = 0; i < text.length; i++) value = (value * 31 + text.charCodeAt(i)) % 9973;
  return value / 9973;
}

/**
 * Executables are orange, and shared libraries green to blue. In a comparison, red is an increase
 * and blue a decrease.
 */
function getFillColor(box: Box, { theme, isComparison, isSearchMatch }: PaintOptions): string {
  const makeColor = (hue: number, saturation: number, intensity: number) =>
    theme === "dark"
      ? `hsl(${hue} ${saturation * 0.6}% ${22 + 20 * intensity}%)`
      : `hsl(${hue} ${saturation}% ${92 - 24 * intensity}%)`;
  const { name, objectName, object } = box.func;
  if (isSearchMatch)
    return isSearchMatch(box.func) ? makeColor(290, 85, 0.8) : makeColor(220, 12, 0);
  if (isComparison) {
    const change = getDifference(box) / box.amount;
    const strength = Math.min(Math.abs(change) * 2, 1);
    return makeColor(change > 0 ? 4 : 212, 90 * Math.sqrt(strength), strength);
  }
  if (!object) return makeColor(220, 12, 0.25);
  const variation = hashText(name);
  return /\.so(\.|$)/.test(objectName)
    ? makeColor(120 + 140 * hashText(objectName), 55, 0.35 + 0.35 * variation)
    : makeColor(16 + 28 * variation, 92, 0.75 - 0.15 * variation);
}

/** Truncates by character count, since the font is monospaced. */
function truncateName(text: string, maxCharacters: number): string {
  if (text.length <= maxCharacters) return text;
  const unqualifiedName = text.slice(text.lastIndexOf("::") + 1).replace(/^:/, "");
  if (unqualifiedName.length < text.length && unqualifiedName.length < maxCharacters)
    return `…${text.slice(1 - maxCharacters)}`;
  return `${unqualifiedName.slice(0, maxCharacters - 1)}…`;
}

export function paintFlameGraph(
  context: CanvasRenderingContext2D,
  width: number,
  height: number,
  options: PaintOptions,
) {
  const { rows, zoomedBox, scrollTop, currentBox } = options;
  const textColor = getThemeProperty("text");
  context.font = `12px ${getThemeProperty("font-code")}`;
  context.textBaseline = "middle";
  context.strokeStyle = textColor;
  const fillColors = new Map<CodeFunction | Box, string>();
  const characterWidth = context.measureText("m").width;
  for (const row of rows.slice(
    Math.floor(scrollTop / ROW_HEIGHT),
    Math.ceil((scrollTop + height) / ROW_HEIGHT),
  ))
    for (const box of row) {
      const [x, boxWidth] = getBoxExtent(box, zoomedBox, width);
      const y = box.depth * ROW_HEIGHT - scrollTop;
      context.globalAlpha = box.depth < zoomedBox.depth ? 0.5 : 1;
      const key = options.isComparison ? box : box.func;
      if (!fillColors.has(key)) fillColors.set(key, getFillColor(box, options));
      context.fillStyle = fillColors.get(key) as string;
      context.fillRect(x, y, Math.max(boxWidth - 1, 0.7), ROW_HEIGHT - 1);
      const maxCharacters = Math.floor((boxWidth - 8) / characterWidth);
      if (maxCharacters >= 3) {
        context.fillStyle = textColor;
        context.fillText(
          truncateName(box.func.shortName, maxCharacters),
          x + 4,
          y + ROW_HEIGHT / 2,
        );
      }
      if (box.func === currentBox?.func && boxWidth > 3) {
        context.lineWidth = box === currentBox ? 2 : 1;
        context.strokeRect(x + 1, y + 1, boxWidth - 3, ROW_HEIGHT - 3);
      }
    }
}
