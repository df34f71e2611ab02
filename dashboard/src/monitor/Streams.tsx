// A room's media streams: who publishes each, and how many get it.

import { Radio } from "lucide-react";
import { Link } from "wouter";

import type { RoomStream, StreamPublisher } from "../api/schema";
import { count } from "../ui/format";
import { userLink } from "../ui/links";
import { Empty, Section } from "../ui/Page";
import { Table, type Column } from "../ui/Table";

const REACHES: Record<string, string> = { room: "the room", nearby: "those nearby", team: "their teams" };

const COLUMNS: Column<StreamPublisher>[] = [
  {
    title: "Publisher",
    cell: ({ id, name }) => (
      <span className="row monitor-name">
        <Link href={userLink(id)}>{name}</Link>
        <span className="mono muted">{id}</span>
      </span>
    ),
  },
  { title: "Receivers", kind: "number", cell: ({ receivers }) => count(receivers) },
];

export function Streams({ streams }: { streams: RoomStream[] }) {
  if (streams.length === 0) {
    return (
      <div className="card">
        <Empty icon={Radio} title="Nobody publishes a stream" />
      </div>
    );
  }
  return (
    <div className="columns">
      {streams.map(({ name, reach, publishers, publisher_count, max_publishers }) => (
        <Section
          key={name}
          title={name}
          note={`${count(publisher_count)} of ${count(max_publishers)} publishers, to ${REACHES[reach]}`}
          controls={
            publishers.length < publisher_count && (
              <span className="muted">The first {count(publishers.length)}</span>
            )
          }
        >
          <Table columns={COLUMNS} rows={publishers} rowKey={({ id }) => id} />
        </Section>
      ))}
    </div>
  );
}
