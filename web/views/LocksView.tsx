import { sum } from "d3-array";
import type { Deadlock, Lock, LockStackRow } from "../data/responses";
import type { Scope, ViewProps } from "../state/scope";
import { createAmountColumn, createBarColumn, createTextColumn } from "../ui/columns";
import { Card, ViewBar } from "../ui/controls";
import { formatCount, formatAmount, formatPercent } from "../ui/format";
import type { Column } from "../ui/Grid";
import { Loader } from "../ui/Loader";
import { NoRows, Notes } from "../ui/Notes";
import { SplitPane } from "../ui/SplitPane";
import { Stack } from "../ui/Stack";

const MAX_DISPLAYED_STACKS = 10;

const sortRowsByWaitTime = <Row extends { sync: number }>(rows: Row[]) =>
  [...rows].sort((a, b) => b.sync - a.sync);

async function loadLocks({ profile, selection }: Scope) {
  const report = await profile.executeQuery("locks", selection);
  const columns: Column<Lock>[] = [
    createBarColumn(
      "Waited",
      "seconds",
      sum(report.rows, ({ sync }) => sync),
      ({ sync }) => sync,
    ),
    createAmountColumn("Waits", "count", ({ syncn }) => syncn),
    createTextColumn("Kind", "96px", ({ kind }) => kind, "muted"),
    createTextColumn("Lock", "minmax(140px, 1fr)", ({ name }) => name, "code"),
  ];
  return { report, columns, rows: sortRowsByWaitTime(report.rows) };
}

function LockStacks({
  title,
  stacks,
  lock,
}: {
  title: string;
  stacks: LockStackRow[];
  lock: Lock;
}) {
  if (stacks.length === 0) return null;
  const omittedCount = stacks.length - MAX_DISPLAYED_STACKS;
  return (
    <>
      <h3>{title}</h3>
      {sortRowsByWaitTime(stacks)
        .slice(0, MAX_DISPLAYED_STACKS)
        .map(({ sync, syncn, stack }, index) => (
          <details key={index} open={index < 2}>
            <summary>
              <b>{formatAmount(sync, "seconds")}</b>
              <span className="muted">
                {" "}
                {formatPercent(sync, lock.sync)}
                {syncn ? `, in ${formatCount(syncn, "wait")}` : ""}
              </span>
            </summary>
            <Stack frames={stack} />
          </details>
        ))}
      {omittedCount > 0 && (
        <p className="muted">{formatCount(omittedCount, "more stack")} with less wait time.</p>
      )}
    </>
  );
}

function Deadlocks({ edges }: { edges: Deadlock[] }) {
  if (edges.length === 0) return null;
  return (
    <div className="cards deadlocks">
      {edges.map(({ thread, lock, owner, stack }, index) => (
        <Card
          key={index}
          title={`Deadlock: thread ${thread} waits for ${lock}, which thread ${owner} holds`}
        >
          <Stack frames={stack} />
        </Card>
      ))}
    </div>
  );
}

export function LocksView({ scope }: ViewProps) {
  return (
    <>
      <ViewBar title="Locks" />
      <Loader loadValue={loadLocks} input={scope}>
        {({ report, ...gridProps }) => (
          <>
            <Deadlocks edges={report.deadlocks} />
            {gridProps.rows.length === 0 ? (
              <NoRows report={report} fallback="No thread waited for a lock" />
            ) : (
              <>
                <SplitPane
                  label="Locks"
                  {...gridProps}
                  getRowId={({ pid, kind, name }) => `${pid} ${kind} ${name}`}
                  renderDetails={(lock) => (
                    <>
                      <LockStacks title="Waiters" stacks={lock.waiters} lock={lock} />
                      <LockStacks
                        title="Holders, at the unlock call"
                        stacks={lock.holders}
                        lock={lock}
                      />
                    </>
                  )}
                />
                <Notes report={{ notes: report.notes }} />
              </>
            )}
          </>
        )}
      </Loader>
    </>
  );
}
