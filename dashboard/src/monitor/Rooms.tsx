// The open rooms of all zones.

import { keepPreviousData } from "@tanstack/react-query";
import { DoorOpen } from "lucide-react";
import { Link } from "wouter";

import { $api } from "../api/client";
import type { RoomSummary } from "../api/schema";
import { useCan } from "../api/session";
import { useNodeColumn } from "../nodes/mentions";
import { count, duration, plural } from "../ui/format";
import { extensionLink, roomLink, zoneLink } from "../ui/links";
import { Loaded } from "../ui/Loaded";
import { Empty, Page } from "../ui/Page";
import { Table, type Column } from "../ui/Table";
import { age } from "./age";
import { RoomBadges } from "./badges";
import {
  FilterChip,
  ListPager,
  NodeFilter,
  NoMatch,
  SearchFilter,
  SelectFilter,
  useListing,
  ZoneFilter,
} from "./listing";
import "./monitor.css";

const FILTERS = ["q", "zone", "node", "extension", "version", "type", "group", "outdated"];
const ORDERS = {
  name: "asc",
  zone: "asc",
  extension: "asc",
  users: "desc",
  handler_time: "desc",
  opened: "desc",
} as const;

export function Rooms() {
  const { given, filter, query, isFiltered, clear, sortBy } = useListing(FILTERS, ORDERS);
  const [extension, version, type] = [given("extension"), given("version"), given("type")];
  const outdated = given("outdated") === "true" || undefined;
  const rooms = $api.useQuery(
    "get",
    "/api/rooms",
    {
      params: {
        query: { ...query, extension, version, type, group: given("group"), node: given("node"), outdated },
      },
    },
    { placeholderData: keepPreviousData },
  );
  const extensions =
    $api.useQuery("get", "/api/extensions", {}, { refetchInterval: 5000 }).data?.extensions ?? [];

  const columns: Column<RoomSummary>[] = [
    {
      title: "Room",
      sort: sortBy("name"),
      cell: (room) => (
        <span className="row">
          <Link className="row-link" href={roomLink(room.id)}>
            {room.name}
          </Link>
          <span className="mono muted">{room.id}</span>
          {room.title && <q dir="auto">{room.title}</q>}
          <RoomBadges room={room} />
        </span>
      ),
    },
    { title: "Zone", sort: sortBy("zone"), cell: ({ zone }) => <Link href={zoneLink(zone)}>{zone}</Link> },
    ...useNodeColumn(),
    {
      title: "Extension",
      sort: sortBy("extension"),
      cell: ({ extension, version }) =>
        extension ? (
          <>
            <Link href={extensionLink(extension)}>{extension}</Link>{" "}
            <span className="mono muted">{version}</span>
          </>
        ) : (
          <span className="muted">Relay room</span>
        ),
    },
    {
      title: "Users",
      kind: "number",
      sort: sortBy("users"),
      cell: ({ users, max_users, spectators }) => (
        <>
          {count(users - spectators)}{" "}
          <span className="muted">
            / {count(max_users)}
            {spectators > 0 && ` + ${count(spectators)} watching`}
          </span>
        </>
      ),
    },
    {
      title: "Script time",
      kind: "number",
      sort: sortBy("handler_time"),
      cell: ({ extension, handler_ms }) => extension && duration(handler_ms),
    },
    {
      title: "Age",
      kind: "number",
      sort: sortBy("opened"),
      cell: (room) => age(room.age_seconds),
    },
  ];

  return (
    <Page title="Rooms" description="The rooms that are open now, and those that sleep on disk.">
      <div className="card">
        <div className="toolbar">
          <SearchFilter label="Search by name or id" />
          <ZoneFilter />
          <NodeFilter />
          <SelectFilter
            name="extension"
            label="Extension"
            all="All extensions"
            choices={extensions.filter(({ status }) => status !== "deleted").map(({ name }) => name)}
            resets={{ version: null }}
          />
          <label className="row">
            <input
              type="checkbox"
              checked={outdated === true}
              onChange={({ target }) => filter({ outdated: target.checked ? "true" : null })}
            />
            Outdated only
          </label>
          <FilterChip name="version" label="Version" />
          <FilterChip name="type" label="Type" />
          <FilterChip name="group" label="Group" />
          <span className="muted monitor-total">{rooms.data && plural(rooms.data.total, "room")}</span>
        </div>
        <Loaded query={rooms}>
          {({ items, total }) => (
            <>
              {items.length > 0 && <Table columns={columns} rows={items} rowKey={({ id }) => id} />}
              {total === 0 &&
                (isFiltered ? <NoMatch title="No open room matches" onClear={clear} /> : <NoRooms />)}
              <ListPager total={total} />
            </>
          )}
        </Loaded>
      </div>
    </Page>
  );
}

function NoRooms() {
  const action = (
    <>
      <Link className="button" href="/zones">
        Go to Zones
      </Link>
      {useCan("operator") && (
        <Link className="button" href="/playground">
          Open the playground
        </Link>
      )}
    </>
  );
  return (
    <Empty icon={DoorOpen} title="No room is open" action={action}>
      A zone’s own rooms are always here. A room of a type opens when a player joins that type.
    </Empty>
  );
}
