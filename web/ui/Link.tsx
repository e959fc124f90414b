import type { AnchorHTMLAttributes } from "react";
import type { CodeLine } from "../data/codeCatalog";
import type { SourceLocation } from "../data/responses";
import { buildFragment, Route, useRoute } from "../state/route";
import { getBaseName } from "./format";

export function Link({
  to,
  ...anchorAttributes
}: { to: Route } & AnchorHTMLAttributes<HTMLAnchorElement>) {
  return <a href={buildFragment(useRoute(), to)} {...anchorAttributes} />;
}

export const convertLineToLocation = ({ func, file, number }: CodeLine): SourceLocation => ({
  function: func.id,
  file,
  line: number || null,
});

/** Returns the route to a location's source line, or to the callers view if it has no line. */
export function convertLocationToRoute({ function: name, file, line }: SourceLocation): Route {
  const func = name ?? undefined;
  return file && line
    ? { view: "source", function: func, file, line: String(line) }
    : { view: "calls", function: func };
}

interface LocationLinkProps {
  location: SourceLocation;
  /** Displayed instead of the function's qualified name. */
  name?: string;
  /** Displayed if the location has no line. */
  fallback?: string | null;
  /** The metric to select in the destination view. Defaults to the current one. */
  metric?: string;
}

export function LocationLink({ location, name, fallback, metric }: LocationLinkProps) {
  const { file, line } = location;
  return (
    <Link
      to={{ ...convertLocationToRoute(location), ...(metric && { metric }) }}
      className="location"
      title={`${location.function}\n${file ?? ""}`}
    >
      <span className="name">{name ?? location.function}</span>{" "}
      <span className="file-line">{file && line ? `${getBaseName(file)}:${line}` : fallback}</span>
    </Link>
  );
}

export function LineLink({ line, metric }: { line: CodeLine; metric?: string }) {
  const { shortName, objectName } = line.func;
  return (
    <LocationLink
      location={convertLineToLocation(line)}
      name={shortName}
      fallback={objectName}
      metric={metric}
    />
  );
}
