import { useSyncExternalStore } from "react";
import { createSignal } from "./signal";

export type Theme = "light" | "dark";

const darkModeQuery = matchMedia("(prefers-color-scheme: dark)");
const { notifyListeners, addListener } = createSignal();
const STORAGE_KEY = "perfdbg-theme";

/** A browser may deny `localStorage` to a document opened from a file or an email attachment. */
function accessStorage<Value>(callback: (storage: Storage) => Value): Value | undefined {
  try {
    return callback(localStorage);
  } catch {
    return undefined;
  }
}

let selectedTheme = accessStorage((storage) => storage.getItem(STORAGE_KEY) as Theme | null);
const getTheme = (): Theme => selectedTheme ?? (darkModeQuery.matches ? "dark" : "light");

function applyTheme() {
  document.documentElement.dataset.theme = getTheme();
  notifyListeners();
}
darkModeQuery.addEventListener("change", applyTheme);
applyTheme();

export function toggleTheme() {
  selectedTheme = getTheme() === "dark" ? "light" : "dark";
  accessStorage((storage) => storage.setItem(STORAGE_KEY, getTheme()));
  applyTheme();
}

export const useTheme = () => useSyncExternalStore(addListener, getTheme);

/** Returns the value of the CSS custom property `--name`, for drawing on a canvas. */
export const getThemeProperty = (name: string) =>
  getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
