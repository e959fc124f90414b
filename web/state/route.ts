// All view state is in the URL fragment, so that the Back button and links work.
import { useMemo, useSyncExternalStore } from "react";
import { createSignal } from "./signal";

const ROUTE_FIELDS = [
  "view",
  "tab",
  "metric",
  "time",
  "threads",
  "function",
  "file",
  "line",
  "row",
  "sort",
  "search",
  "zoom",
  "inverted",
  "compare",
] as const;

export type Route = Partial<Record<(typeof ROUTE_FIELDS)[number], string>>;

/** Fields that are cleared when the view changes. */
const VIEW_FIELD_RESETS: Route = {
  tab: undefined,
  row: undefined,
  sort: undefined,
  search: undefined,
};

/** Fields that are cleared when the selected function changes. */
const FUNCTION_FIELD_RESETS: Route = { file: undefined, line: undefined };

function parseRoute(fragment: string): Route {
  const parameters = new URLSearchParams(fragment.slice(1));
  return Object.fromEntries(
    ROUTE_FIELDS.map((field) => [field, parameters.get(field) ?? undefined]),
  );
}

/** Returns the URL fragment of `route` with `change` applied. */
export function buildFragment(route: Route, change: Route): string {
  const newRoute: Route = {
    ...route,
    ...("view" in change && change.view !== route.view ? VIEW_FIELD_RESETS : {}),
    ...("function" in change ? FUNCTION_FIELD_RESETS : {}),
    ...change,
  };
  const definedFields = ROUTE_FIELDS.filter((field) => newRoute[field]);
  return `#${new URLSearchParams(definedFields.map((field) => [field, newRoute[field] as string]))}`;
}

const { notifyListeners, addListener } = createSignal();
addEventListener("hashchange", notifyListeners);

function updateRoute(changes: Route, historyMethod: "pushState" | "replaceState") {
  const fragment = buildFragment(parseRoute(location.hash), changes);
  if (fragment !== location.hash) history[historyMethod](null, "", fragment);
  notifyListeners();
}

export const pushRoute = (changes: Route) => updateRoute(changes, "pushState");

/** Adds no history entry. For minor changes, such as a typed character. */
export const replaceRoute = (changes: Route) => updateRoute(changes, "replaceState");

export function useRoute(): Route {
  const fragment = useSyncExternalStore(addListener, () => location.hash);
  return useMemo(() => parseRoute(fragment), [fragment]);
}
