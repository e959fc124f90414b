import { sum } from "d3-array";
import type { HistogramBin } from "../data/responses";
import type { Scope, ViewProps } from "../state/scope";
import { Amount, AmountBar } from "../ui/Amount";
import { Card } from "../ui/controls";
import { Loader } from "../ui/Loader";
import { NoRows, Notes } from "../ui/Notes";

const loadHistograms = ({ profile, selection }: Scope) =>
  profile.executeQuery("heapstat", selection);

function Histogram({ title, bins = [] }: { title: string; bins?: HistogramBin[] }) {
  const blockCount = sum(bins, ({ blocks }) => blocks);
  return (
    <Card title={title}>
      <ol className="histogram">
        {bins.map(({ name, blocks, bytes }) => (
          <li key={name}>
            <span>{name}</span>
            <AmountBar value={blocks} unit="count" total={blockCount} />
            <Amount value={bytes} unit="bytes" />
          </li>
        ))}
      </ol>
    </Card>
  );
}

export function Histograms({ scope }: ViewProps) {
  return (
    <Loader loadValue={loadHistograms} input={scope}>
      {(report) =>
        report.sizes?.length ? (
          <div className="scroll-pane">
            <Notes report={{ notes: [], isUnfiltered: report.isUnfiltered }} />
            <div className="cards">
              <Histogram title="Blocks by size" bins={report.sizes} />
              <Histogram title="Blocks by lifetime" bins={report.lifetimes} />
            </div>
          </div>
        ) : (
          <NoRows report={report} fallback="Nothing was allocated in the selection" />
        )
      }
    </Loader>
  );
}
