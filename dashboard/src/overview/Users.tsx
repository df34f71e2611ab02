// The users who are logged in to one zone.

import { api } from "../api/client";
import type { UserSummary } from "../api/types";
import { PagedTable } from "../ui/PagedTable";
import { Empty, Section } from "../ui/Section";
import type { Column } from "../ui/Table";
import { None } from "./cells";

const COLUMNS: Column<UserSummary>[] = [
  {
    title: "User",
    cell: (user) => (
      <>
        <bdi>{user.name}</bdi> <small className="muted">{user.id}</small>
      </>
    ),
  },
  { title: "Rooms", cell: (user) => user.rooms.join(", ") || <None /> },
  { title: "Ping", cell: (user) => <span className="figure">{user.ping_ms} ms</span> },
  { title: "Address", cell: (user) => <span className="address muted">{user.address}</span> },
];

export function Users({ zone }: { zone: string }) {
  return (
    <Section title="Users" note={`in ${zone}`}>
      <PagedTable
        queryKey={["users", zone]}
        load={(paging) => api.users(zone, paging)}
        columns={COLUMNS}
        empty={
          <Empty title="Nobody is online">
            Players appear here as they log in. To be the first, open the game address that the server printed
            when it started.
          </Empty>
        }
      />
    </Section>
  );
}
