import { groups } from "d3-array";
import { useEffect } from "react";
import { pushRoute } from "../state/route";
import { toggleTheme, useTheme } from "../state/theme";
import { Link } from "../ui/Link";
import type { View } from "../views";

export type NavigationEntry = Omit<View, "Component">;

/**
 * Keyboard shortcuts: a letter opens its view, '.' focuses the view, '/' focuses its search field,
 * and Escape clears the selection.
 */
function useShortcuts(entries: NavigationEntry[]) {
  useEffect(() => {
    function handleKeyDown(event: KeyboardEvent) {
      const target = event.target as HTMLElement;
      if (event.ctrlKey || event.metaKey || event.altKey) return;
      if (target.matches("input:not([type=checkbox]), select")) {
        if (event.key === "Escape") target.blur();
        return;
      }
      const entry = entries.find(({ key }) => key === event.key);
      if (entry) pushRoute({ view: entry.name });
      else if (event.key === "/")
        document.querySelector<HTMLElement>("input[type=search]")?.focus();
      else if (event.key === "Escape") pushRoute({ time: undefined, threads: undefined });
      else if (event.key === ".")
        document.querySelector<HTMLElement>("main [tabindex='0']")?.focus();
      else return;
      event.preventDefault();
    }
    addEventListener("keydown", handleKeyDown);
    return () => removeEventListener("keydown", handleKeyDown);
  }, [entries]);
}

export function Navigation({
  entries,
  currentView,
}: {
  entries: NavigationEntry[];
  currentView: string;
}) {
  useShortcuts(entries);
  const theme = useTheme();
  return (
    <nav aria-label="Views">
      <h1>
        perf<span>dbg</span>
      </h1>
      {groups(entries, ({ group }) => group).map(([group, groupEntries]) => (
        <div key={group}>
          {group && <h2>{group}</h2>}
          {groupEntries.map(({ name, title, key }) => (
            <Link
              key={name}
              to={{ view: name }}
              aria-current={name === currentView}
              aria-keyshortcuts={key}
            >
              {title}
              <kbd aria-hidden>{key}</kbd>
            </Link>
          ))}
        </div>
      ))}
      <span className="spacer" />
      <button onClick={toggleTheme}>{theme === "dark" ? "Light theme" : "Dark theme"}</button>
    </nav>
  );
}
