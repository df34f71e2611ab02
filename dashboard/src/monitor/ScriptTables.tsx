// A scripted room's entities, timers and handlers.

import { Gauge, Shapes, Timer } from "lucide-react";
import { Link } from "wouter";

import type { HandlerFigures, RoomDetail, RoomEntity, RoomTimer } from "../api/schema";
import { count, duration, plural } from "../ui/format";
import { userLink } from "../ui/links";
import { Empty } from "../ui/Page";
import { Table, type Column } from "../ui/Table";
import { useParams } from "../ui/useParams";
import { Peek } from "./Look";

export function Entities({ room }: { room: RoomDetail }) {
  const [param, setParams] = useParams();
  const { entities, entity_kinds, entity_count } = room;
  const kind = param("kind");
  const kinds = new Map(entity_kinds.map(({ kind, count }) => [kind, count]));
  if (kind && !kinds.has(kind)) kinds.set(kind, entities.length);
  const total = kinds.get(kind) ?? entity_count;
  const nameOf = (user: string) => room.members.items.find(({ id }) => id === user)?.name ?? user;

  const columns: Column<RoomEntity>[] = [
    { title: "Entity", cell: ({ id }) => <span className="mono">{id}</span> },
    { title: "Kind", cell: ({ kind }) => kind },
    { title: "Owner", cell: ({ owner }) => owner && <Link href={userLink(owner)}>{nameOf(owner)}</Link> },
    {
      title: "Fields",
      cell: ({ id, fields }) => (
        <Peek
          excerpt={fields}
          onOpen={() => setParams({ room: room.id, of: "entity", id }, { push: true })}
        />
      ),
    },
  ];
  if (entity_count === 0 && !kind) {
    return (
      <div className="card">
        <Empty icon={Shapes} title="No entities">
          The script makes them with <code>add_entity</code>, for things that are many or that move.
        </Empty>
      </div>
    );
  }
  return (
    <div className="card">
      <div className="toolbar">
        <select aria-label="Kind" value={kind} onChange={({ target }) => setParams({ kind: target.value })}>
          <option value="">All kinds</option>
          {[...kinds].map(([kind, total]) => (
            <option key={kind} value={kind}>
              {kind} ({count(total)})
            </option>
          ))}
        </select>
        <span className="muted monitor-total">
          {entities.length < total && `The oldest ${count(entities.length)} of `}
          {plural(total, "entity", "entities")}
        </span>
      </div>

      <Table columns={columns} rows={entities} rowKey={({ id }) => id} />
    </div>
  );
}

export function Timers({ room }: { room: RoomDetail }) {
  const [, setParams] = useParams();
  const { timers, timer_count } = room;
  const data: Column<RoomTimer> = {
    title: "Data",
    cell: ({ id, data }) =>
      data &&
      data.value !== null && (
        <Peek excerpt={data} onOpen={() => setParams({ room: room.id, of: "timer", id }, { push: true })} />
      ),
  };
  const columns: Column<RoomTimer>[] = [
    { title: "Function", cell: (timer) => <span className="mono">{timer.function}</span> },
    ...(timers.some(({ data }) => data) ? [data] : []),
    { title: "Id", kind: "number", cell: ({ id }) => id },
    { title: "Due in", kind: "number", cell: ({ due_in_ms }) => duration(due_in_ms) },
    {
      title: "Repeats",
      kind: "number",
      cell: ({ period_ms }) => (period_ms ? `every ${duration(period_ms)}` : "No"),
    },
  ];
  return (
    <div className="card">
      {timers.length < timer_count && (
        <p className="toolbar muted">
          The next {count(timers.length)} of {count(timer_count)}
        </p>
      )}
      {timers.length > 0 ? (
        <Table columns={columns} rows={timers} rowKey={({ id }) => id} />
      ) : (
        <Empty icon={Timer} title="No timers">
          The script sets them with <code>after</code> and <code>every</code>.
        </Empty>
      )}
    </div>
  );
}

export function Handlers({ room: { handlers } }: { room: RoomDetail }) {
  const most = Math.max(...handlers.map(({ total_ms }) => total_ms), Number.MIN_VALUE);
  const faults = (title: string, key: "errors" | "overruns" | "skipped"): Column<HandlerFigures> => ({
    title,
    kind: "number",
    cell: (row) => <span className={row[key] > 0 ? "error-text" : "muted"}>{count(row[key])}</span>,
  });
  const columns: Column<HandlerFigures>[] = [
    { title: "Handler", cell: ({ name }) => <span className="mono">{name}</span> },
    { title: "Calls", kind: "number", cell: ({ calls }) => count(calls) },
    { title: "Mean", kind: "number", cell: ({ mean_ms }) => duration(mean_ms) },
    { title: "Longest", kind: "number", cell: ({ longest_ms }) => duration(longest_ms) },
    {
      title: "In all",
      kind: "number",
      cell: ({ total_ms }) => (
        <>
          {duration(total_ms)}
          <span className="monitor-share">
            <span style={{ width: `${(100 * total_ms) / most}%` }} />
          </span>
        </>
      ),
    },
    faults("Errors", "errors"),
    faults("Overruns", "overruns"),
    faults("Skipped", "skipped"),
  ];
  return (
    <div className="card monitor-wide">
      <p className="toolbar muted">
        Since this version of the script took over. Times include waits for the store.
      </p>
      {handlers.length > 0 ? (
        <Table columns={columns} rows={handlers} rowKey={({ name }) => name} />
      ) : (
        <Empty icon={Gauge} title="No handler has run yet" />
      )}
    </div>
  );
}
