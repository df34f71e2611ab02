// The users who are logged in to any zone.

import { keepPreviousData } from "@tanstack/react-query";
import { Ban, Megaphone, MicOff, UsersRound, UserX } from "lucide-react";
import { useState, type ReactNode } from "react";
import { Link } from "wouter";

import { $api } from "../api/client";
import type { UserSummary } from "../api/schema";
import { useCan } from "../api/session";
import { useNodeColumn } from "../nodes/mentions";
import { Impose } from "../players/sanctionDialogs";
import { TRANSPORTS } from "../transports/addresses";
import { bytes, count, plural } from "../ui/format";
import { roomLink, userLink, zoneLink } from "../ui/links";
import { Loaded } from "../ui/Loaded";
import { Menu } from "../ui/Menu";
import { Empty, Page } from "../ui/Page";
import { Table, type Column } from "../ui/Table";
import { age } from "./age";
import { Announce } from "./Announce";
import { UserBadges } from "./badges";
import { Kick } from "./dialogs";
import { FilterChip, ListPager, NodeFilter, NoMatch, SearchFilter, useListing, ZoneFilter } from "./listing";
import "./monitor.css";

const ORDERS = {
  name: "asc",
  zone: "asc",
  address: "asc",
  ping: "desc",
  bytes_in: "desc",
  bytes_out: "desc",
  logged_in: "desc",
} as const;
const SHOWN_ROOMS = 2;

export function Users() {
  const { given, query, isFiltered, clear, sortBy } = useListing(["q", "zone", "node", "room"], ORDERS);
  const users = $api.useQuery(
    "get",
    "/api/users",
    { params: { query: { ...query, room: given("room"), node: given("node") } } },
    { placeholderData: keepPreviousData },
  );
  const canAct = useCan("operator");
  const [dialog, setDialog] = useState<ReactNode>(null);
  const onClose = () => setDialog(null);

  const actions: Column<UserSummary> = {
    title: "Actions",
    kind: "actions",
    cell: (user) => (
      <Menu
        label={`Actions for ${user.name}`}
        items={[
          {
            label: "Announce",
            icon: Megaphone,
            onSelect: () => setDialog(<Announce {...{ user, onClose }} />),
          },
          {
            label: "Mute",
            icon: MicOff,
            onSelect: () => setDialog(<Impose {...{ user, onClose }} zone={user.zone} kind="mute" />),
          },
          {
            label: "Kick",
            icon: UserX,
            danger: true,
            onSelect: () => setDialog(<Kick {...{ user, onClose }} />),
          },
          {
            label: "Ban",
            icon: Ban,
            danger: true,
            onSelect: () => setDialog(<Impose {...{ user, onClose }} zone={user.zone} kind="ban" />),
          },
        ]}
      />
    ),
  };
  const columns: Column<UserSummary>[] = [
    {
      title: "User",
      sort: sortBy("name"),
      cell: ({ id, name, ...user }) => (
        <span className="row monitor-name">
          <Link className="row-link" href={userLink(id)}>
            {name}
          </Link>
          <span className="mono muted">{id}</span>
          <UserBadges user={user} />
        </span>
      ),
    },
    { title: "Zone", sort: sortBy("zone"), cell: ({ zone }) => <Link href={zoneLink(zone)}>{zone}</Link> },
    ...useNodeColumn(),
    { title: "Rooms", cell: (user) => <Seats user={user} /> },
    {
      title: "Address",
      sort: sortBy("address"),
      cell: ({ address, transport, connected }) => (
        <div>
          <div className="mono">{address}</div>
          {connected && <small className="muted">{TRANSPORTS[transport]}</small>}
        </div>
      ),
    },
    {
      title: "Ping",
      kind: "number",
      sort: sortBy("ping"),
      cell: ({ ping_ms, connected }) => connected && `${count(ping_ms)} ms`,
    },
    { title: "In", kind: "number", sort: sortBy("bytes_in"), cell: (user) => bytes(user.bytes_in) },
    { title: "Out", kind: "number", sort: sortBy("bytes_out"), cell: (user) => bytes(user.bytes_out) },
    {
      title: "Online",
      kind: "number",
      sort: sortBy("logged_in"),
      cell: (user) => age(user.online_seconds),
    },
    ...(canAct ? [actions] : []),
  ];
  const announce = (
    <button onClick={() => setDialog(<Announce zone={query.zone} onClose={onClose} />)}>
      <Megaphone /> Announce
    </button>
  );
  const playground = (
    <Link className="button" href="/playground">
      Open the playground
    </Link>
  );
  const nobody = (
    <Empty icon={UsersRound} title="Nobody is online" action={canAct && playground}>
      Players show here for as long as they are logged in to a zone.
    </Empty>
  );

  return (
    <Page
      title="Users"
      description="The players who are logged in now, or have dropped and may yet resume."
      actions={canAct && announce}
    >
      <div className="card monitor-wide">
        <div className="toolbar">
          <SearchFilter label="Search by name or id" />
          <ZoneFilter />
          <NodeFilter />
          <FilterChip name="room" label="Room" />
          <span className="muted monitor-total">{users.data && plural(users.data.total, "user")}</span>
        </div>
        <Loaded query={users}>
          {({ items, total }) => (
            <>
              {items.length > 0 && <Table columns={columns} rows={items} rowKey={({ id }) => id} />}
              {total === 0 &&
                (isFiltered ? <NoMatch title="Nobody online matches" onClear={clear} /> : nobody)}
              <ListPager total={total} />
            </>
          )}
        </Loaded>
      </div>
      {dialog}
    </Page>
  );
}

function Seats({ user: { rooms } }: { user: UserSummary }) {
  if (rooms.length === 0) return <span className="muted">None</span>;
  return (
    <span className="row monitor-name">
      {rooms.slice(0, SHOWN_ROOMS).map(({ id, name }) => (
        <Link key={id} href={roomLink(id)}>
          {name}
        </Link>
      ))}
      {rooms.length > SHOWN_ROOMS && <span className="muted">+{rooms.length - SHOWN_ROOMS}</span>}
    </span>
  );
}
