import type { ComponentType } from "react";
import type { ViewProps } from "../state/scope";
import { AddressSpaceView } from "./AddressSpaceView";
import { BlameView } from "./BlameView";
import { CallsView } from "./CallsView";
import { DisassemblyView } from "./DisassemblyView";
import { FlameView } from "./FlameView";
import { FunctionsView } from "./FunctionsView";
import { HeaderView } from "./HeaderView";
import { HeapView } from "./HeapView";
import { LocksView } from "./LocksView";
import { OverviewView } from "./OverviewView";
import { SourceView } from "./SourceView";
import { StatisticsView } from "./StatisticsView";
import { SummaryView } from "./SummaryView";
import { TimelineView } from "./TimelineView";

export interface View {
  name: string;
  title: string;
  /** The keyboard shortcut. */
  key: string;
  /** The navigation heading. Views in "Code" depend on the selected metric and function. */
  group: "" | "Code" | "Memory" | "Run";
  Component: ComponentType<ViewProps>;
}

export const VIEWS: View[] = [
  { name: "summary", title: "Summary", key: "u", group: "", Component: SummaryView },
  { name: "flame", title: "Flame graph", key: "g", group: "Code", Component: FlameView },
  { name: "functions", title: "Functions", key: "f", group: "Code", Component: FunctionsView },
  { name: "calls", title: "Callers and callees", key: "c", group: "Code", Component: CallsView },
  { name: "source", title: "Source", key: "s", group: "Code", Component: SourceView },
  {
    name: "disassembly",
    title: "Disassembly",
    key: "d",
    group: "Code",
    Component: DisassemblyView,
  },
  { name: "heap", title: "Leaks and allocations", key: "a", group: "Memory", Component: HeapView },
  { name: "blame", title: "Types and blame", key: "b", group: "Memory", Component: BlameView },
  { name: "pages", title: "Address space", key: "p", group: "Memory", Component: AddressSpaceView },
  { name: "timeline", title: "Timeline", key: "t", group: "Run", Component: TimelineView },
  { name: "locks", title: "Locks", key: "l", group: "Run", Component: LocksView },
  { name: "overview", title: "Overview", key: "o", group: "Run", Component: OverviewView },
  { name: "statistics", title: "Statistics", key: "i", group: "Run", Component: StatisticsView },
  { name: "header", title: "Experiment", key: "e", group: "Run", Component: HeaderView },
];
