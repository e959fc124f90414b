import type { Unit } from "../data/responses";

const integerFormat = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 });

/** Formats `value` with three digits, or four from 1000 up. */
const formatSignificantDigits = (value: number) =>
  value.toFixed(value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2);

function formatSeconds(seconds: number): string {
  if (seconds === 0) return "0 s";
  if (seconds >= 0.9995) return `${formatSignificantDigits(seconds)} s`;
  return seconds >= 0.0009995
    ? `${formatSignificantDigits(seconds * 1e3)} ms`
    : `${formatSignificantDigits(seconds * 1e6)} µs`;
}

function formatBytes(bytes: number): string {
  const units = ["B", "KiB", "MiB", "GiB", "TiB"];
  const unitIndex = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), units.length - 1);
  return `${unitIndex ? formatSignificantDigits(bytes / 1024 ** unitIndex) : Math.round(bytes)} ${units[unitIndex]}`;
}

export function formatAmount(value: number | null, unit: Unit): string {
  if (value === null) return "n/a";
  if (unit === "count") return integerFormat.format(value);
  if (unit === "bytes") return formatBytes(value);
  return formatSeconds(unit === "seconds" ? value : value / 1e9);
}

export function formatExactAmount(value: number, unit: Unit): string {
  if (unit === "count" || unit === "bytes")
    return formatCount(value, unit === "bytes" ? "byte" : "");
  return `${(unit === "seconds" ? value : value / 1e9).toFixed(6)} s`;
}

export function formatChange(change: number, unit: Unit): string {
  return `${change < 0 ? "−" : "+"}${formatAmount(Math.abs(change), unit)}`;
}

export const formatPercent = (value: number, total: number) =>
  `${(total ? (100 * value) / total : 0).toFixed(1)}%`;

export const formatCount = (count: number, singularName: string) =>
  `${integerFormat.format(count)}${singularName && ` ${singularName}${count === 1 ? "" : "s"}`}`;

export const getBaseName = (path: string) => path.slice(path.lastIndexOf("/") + 1);

export const capitalizeText = (text: string) => text.charAt(0).toUpperCase() + text.slice(1);

/** Returns `value` / `total` as an unrounded CSS percentage. */
export const formatCssPercent = (value: number, total: number) =>
  `${total ? (100 * value) / total : 0}%`;
