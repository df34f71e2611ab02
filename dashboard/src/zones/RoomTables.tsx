// A zone's rooms and room types, each as a table.

import { DoorOpen, Layers, Plus } from "lucide-react";
import { useState } from "react";
import { Link } from "wouter";
import type { ZoneDocument } from "../api/schema";
import { useCan } from "../api/session";
import type { Schema } from "../schema/fields";
import { count } from "../ui/format";
import { Empty, Section } from "../ui/Page";
import { Badge } from "../ui/Status";
import type { Column } from "../ui/Table";
import { KINDS, partLink, type RoomKind } from "./document";
import { entriesOf, type Entry } from "./entries";
import { NamedTable } from "./NamedTable";
import { AddRoom, useRoomActions } from "./roomDialogs";
import { NotToml } from "./TableForm";

const ABOUT = {
  room_types: {
    icon: Layers,
    note: "Made on demand, closed when empty",
    purpose: "A type suits matches and tables. A player who joins it gets a free seat, or a new room.",
  },
  rooms: {
    icon: DoorOpen,
    note: "Always there",
    purpose: "A room suits a lobby or a shared world. Players join it by its name.",
  },
};

interface Props {
  zone: ZoneDocument;
  schema: Schema;
}

export function RoomTables(props: Props) {
  if (!props.zone.values) return <NotToml zone={props.zone} />;
  return (
    <>
      <RoomTable {...props} kind="room_types" />
      <RoomTable {...props} kind="rooms" />
    </>
  );
}

export function EntryBadges({ entry }: { entry: Entry }) {
  return (
    <>
      {!entry.enabled && <Badge>Disabled</Badge>}
      {entry.isAutomatic && <Badge tone="info">Automatic</Badge>}
    </>
  );
}

function RoomTable({ zone, schema, kind }: Props & { kind: RoomKind }) {
  const [isAdding, setAdding] = useState(false);
  const { menu, dialog } = useRoomActions(zone);
  const [{ one, title }, { icon, note, purpose }] = [KINDS[kind], ABOUT[kind]];
  const entries = entriesOf(zone, schema, kind);

  const columns: Column<Entry>[] = [
    {
      title: "Name",
      cell: (entry) => (
        <>
          <Link className="row-link" href={partLink(zone.name, [kind, entry.name])}>
            {entry.name}
          </Link>{" "}
          <EntryBadges entry={entry} />
        </>
      ),
    },
    { title: "Script", cell: ({ extension }) => extension ?? <span className="muted">None (relay)</span> },
    { title: "Seats", kind: "number", cell: ({ seats }) => seats !== undefined && count(seats) },
    { title: "Open rooms", kind: "number", cell: ({ rooms }) => count(rooms) },
    { title: "Players", kind: "number", cell: ({ users }) => count(users) },
    { title: "Actions", kind: "actions", cell: menu },
  ];
  const add = useCan("operator") && (
    <button onClick={() => setAdding(true)}>
      <Plus /> Add {one}
    </button>
  );
  return (
    <div className="zones-entries">
      <Section title={title} note={note} controls={add}>
        {entries.length > 0 ? (
          <NamedTable noun={`${one}s`} prefix={`${kind}.`} columns={columns} rows={entries} />
        ) : (
          <Empty icon={icon} title={`No ${one}s`}>
            {purpose}
          </Empty>
        )}
      </Section>
      {isAdding && <AddRoom zone={zone} kind={kind} onClose={() => setAdding(false)} />}
      {dialog}
    </div>
  );
}
