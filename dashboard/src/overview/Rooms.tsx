// One zone's rooms, with the version of the script that each runs.

import { api } from "../api/client";
import type { RoomSummary } from "../api/types";
import { PagedTable } from "../ui/PagedTable";
import { Empty, Section } from "../ui/Section";
import type { Column } from "../ui/Table";
import { Script, Seats } from "./cells";

const COLUMNS: Column<RoomSummary>[] = [
  {
    title: "Room",
    cell: (room) => (
      <>
        {room.name} <small className="muted">{room.id}</small>
      </>
    ),
  },
  { title: "Type", cell: (room) => room.room_type ?? <span className="muted">Static</span> },
  { title: "Users", cell: (room) => <Seats {...room} /> },
  { title: "Script", cell: (room) => <Script {...room} /> },
];

export function Rooms({ zone }: { zone: string }) {
  return (
    <Section title="Rooms" note={`in ${zone}`}>
      <PagedTable
        queryKey={["rooms", zone]}
        load={(paging) => api.rooms(zone, paging)}
        columns={COLUMNS}
        empty={
          <Empty title="No rooms are open">
            A room type opens a room when a player joins it. For one that is always there, add{" "}
            <code>[rooms.lobby]</code> to <code>zones/{zone}.toml</code>.
          </Empty>
        }
      />
    </Section>
  );
}
