import type { Frame } from "../data/responses";
import { LocationLink } from "./Link";

/** A call stack from a report, innermost frame first. */
export function Stack({ frames }: { frames: Frame[] }) {
  return (
    <ol className="stack">
      {frames.map((frame, index) => (
        <li key={index}>
          <LocationLink location={frame} fallback={frame.object} />
        </li>
      ))}
    </ol>
  );
}
