import type { ReactNode } from "react";
import { replaceRoute, pushRoute, Route, useRoute } from "../state/route";
import { Link } from "./Link";

/** The title bar of a view. */
export function ViewBar({ title, children }: { title: string; children?: ReactNode }) {
  return (
    <div className="view-bar">
      <h2>{title}</h2>
      {children}
    </div>
  );
}

export function Card({ title, children }: { title: ReactNode; children: ReactNode }) {
  return (
    <section className="card">
      <h3>{title}</h3>
      {children}
    </section>
  );
}

export function Tabs({
  tabs,
  currentTab,
}: {
  tabs: Record<string, { title: string }>;
  currentTab: string;
}) {
  return (
    <span className="tabs">
      {Object.entries(tabs).map(([tab, { title }]) => (
        <Link
          key={tab}
          to={{ tab, row: undefined, sort: undefined }}
          aria-current={tab === currentTab}
        >
          {title}
        </Link>
      ))}
    </span>
  );
}

/** Returns the route's tab if it is a key of `tabs`, and otherwise `defaultTab`. */
export function useTab(tabs: object, defaultTab: string): string {
  const { tab } = useRoute();
  return tab && Object.keys(tabs).includes(tab) ? tab : defaultTab;
}

/** A checkbox that toggles the route's `field`, and applies `extraChanges` with it. */
export function Switch({
  field,
  extraChanges,
  children,
}: {
  field: keyof Route;
  extraChanges?: Route;
  children: string;
}) {
  const isChecked = Boolean(useRoute()[field]);
  return (
    <label className="switch">
      <input
        type="checkbox"
        checked={isChecked}
        onChange={() => pushRoute({ [field]: isChecked ? "" : "1", ...extraChanges })}
      />
      {children}
    </label>
  );
}

export function Search({ label }: { label: string }) {
  const { search = "" } = useRoute();
  return (
    <input
      type="search"
      placeholder={`${label}   /`}
      aria-label={label}
      spellCheck={false}
      value={search}
      onChange={(event) => replaceRoute({ search: event.target.value })}
    />
  );
}

export function matchesSearch(text: string, search: string | undefined): boolean {
  return !search || text.toLowerCase().includes(search.toLowerCase());
}

export function PropertyList({ properties }: { properties: [string, ReactNode][] }) {
  return (
    <dl className="properties">
      {properties.map(([title, value]) => (
        <div key={title}>
          <dt>{title}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}
