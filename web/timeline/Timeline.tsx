import { ReactNode, useMemo, useRef } from "react";
import type { HeapPeriod, TimelineThread } from "../data/responses";
import type { Profile } from "../data/profile";
import { Scope, updateSelection, toggleThread } from "../state/scope";
import { Canvas } from "../ui/Canvas";
import { formatAmount, formatCssPercent } from "../ui/format";
import { Loader } from "../ui/Loader";
import { Notes } from "../ui/Notes";
import { useSize } from "../ui/useSize";
import { SampleAxis, TimeAxis } from "./axes";
import { createHeapPainter, getPeakBytes, createThreadPainter } from "./paint";
import { useBrush } from "./useBrush";

async function loadTimeline(profile: Profile) {
  const [timeline, samples] = await Promise.all([
    profile.executeQuery("timeline"),
    profile.executeQuery("samples"),
  ]);
  return { timeline, samples: samples.rows, duration: profile.run.duration || 1e-9 };
}

interface Props {
  scope: Scope;
  /** Whether the timeline is a view of its own, rather than the strip above another view. */
  isExpanded?: boolean;
}

interface TrackProps extends Props {
  duration: number;
  width: number;
}

function Track({
  label,
  className = "",
  children,
}: {
  label: ReactNode;
  className?: string;
  children: ReactNode;
}) {
  return (
    <div className={`track ${className}`}>
      <div className="track-label">{label}</div>
      <div className="track-plot">{children}</div>
    </div>
  );
}

function ThreadTrack({
  scope,
  isExpanded,
  duration,
  width,
  thread,
}: TrackProps & { thread: TimelineThread }) {
  const painter = useMemo(() => createThreadPainter(thread, duration), [thread, duration]);
  const { experiment, number, name, lwp } = thread;
  const { threads } = scope.selection;
  const isSelected = threads?.includes(number) ?? false;
  const label = (
    <label title={`Thread ${number}, ${name}, LWP ${lwp}`}>
      <input type="checkbox" checked={isSelected} onChange={() => toggleThread(scope, number)} />
      <span className="muted">{scope.profile.formatQualifiedNumber(experiment, number)}</span>
      <span className="thread-name">{name}</span>
    </label>
  );
  return (
    <Track label={label} className={threads && !isSelected ? "unselected" : ""}>
      <Canvas width={width} height={isExpanded ? 28 : 16} painter={painter} />
    </Track>
  );
}

function HeapTrack({
  isExpanded,
  duration,
  width,
  periods,
}: TrackProps & { periods: HeapPeriod[] }) {
  const painter = useMemo(() => createHeapPainter(periods, duration), [periods, duration]);
  const label = (
    <>
      Heap <span className="muted">to {formatAmount(getPeakBytes(periods), "bytes")}</span>
    </>
  );
  return (
    <Track label={label}>
      <Canvas width={width} height={isExpanded ? 80 : 28} painter={painter} />
    </Track>
  );
}

function Tracks({
  timeline,
  samples,
  duration,
  ...props
}: Props & Awaited<ReturnType<typeof loadTimeline>>) {
  const { scope, isExpanded } = props;
  const ruler = useRef<HTMLDivElement>(null);
  const { width } = useSize(ruler);
  const { draggedRange, handlers } = useBrush(ruler, duration, (time) =>
    updateSelection(scope, { time }),
  );
  const { time } = draggedRange
    ? scope.profile.dataSource.snapSelection({ time: draggedRange })
    : scope.selection;
  const trackProps = { ...props, duration, width };
  return (
    <section
      className={`timeline ${isExpanded ? "expanded" : ""}`}
      aria-label="Timeline"
      {...handlers}
    >
      <Track label={<span className="muted">Drag to select</span>} className="axis">
        <TimeAxis duration={duration} width={width} />
      </Track>
      <Track label="Samples" className="samples">
        <SampleAxis {...trackProps} samples={samples} />
      </Track>
      {timeline.heap.length > 0 && <HeapTrack {...trackProps} periods={timeline.heap} />}
      <div className="threads">
        {timeline.rows.map((thread) => (
          <ThreadTrack
            key={`${thread.experiment}.${thread.number}`}
            {...trackProps}
            thread={thread}
          />
        ))}
        {isExpanded && <Notes report={{ notes: timeline.notes }} />}
      </div>
      <div className="ruler" ref={ruler}>
        {time && (
          <div className="mask before" style={{ width: formatCssPercent(time[0], duration) }} />
        )}
        {time && (
          <div
            className="mask after"
            style={{ width: formatCssPercent(Math.max(duration - time[1], 0), duration) }}
          />
        )}
      </div>
    </section>
  );
}

export function Timeline(props: Props) {
  return (
    <Loader loadValue={loadTimeline} input={props.scope.profile}>
      {(timelineData) => <Tracks {...props} {...timelineData} />}
    </Loader>
  );
}
