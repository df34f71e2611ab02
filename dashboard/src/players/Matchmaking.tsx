// A zone's queues, who waits in one of them, and its parties.

import { keepPreviousData } from "@tanstack/react-query";
import { Swords } from "lucide-react";
import { Link } from "wouter";

import { $api } from "../api/client";
import type { MatchQueue, PlayerMention, PlayerParty, QueueTicket } from "../api/schema";
import { useCan } from "../api/session";
import { age } from "../monitor/age";
import { wholeNumber } from "../monitor/listing";
import { count, duration, figure, plural } from "../ui/format";
import { userLink, zoneLink } from "../ui/links";
import { Loaded } from "../ui/Loaded";
import { Empty, Section } from "../ui/Page";
import { Badge } from "../ui/Status";
import { type Column, Pager, Table } from "../ui/Table";
import { useParams, withParams } from "../ui/useParams";
import { isObject } from "../value/json";
import { Player } from "./Player";
import { QueueRules } from "./QueueRules";
import { ZonedPage } from "./ZonedPage";

const PAGE_SIZE = 25;

export function Matchmaking() {
  return (
    <ZonedPage title="Matchmaking" description="Who waits for a match now, and who plays together.">
      {(zone) => (
        <>
          <Queues zone={zone} />
          <Parties zone={zone} />
        </>
      )}
    </ZonedPage>
  );
}

/** For one of the page's two lists, whose place is in the URL under `name`. */
function usePage(name: string) {
  const [param, setParams] = useParams();
  const query = { offset: wholeNumber(param(name)), limit: PAGE_SIZE };
  return { query, pager: { ...query, onOffset: (offset: number) => setParams({ [name]: offset || null }) } };
}

function Company({ players }: { players: PlayerMention[] }) {
  return (
    <span className="row players-company">
      {players.map(({ id, name }) => (
        <Player key={id} {...{ id, name }} href={userLink(id)} />
      ))}
    </span>
  );
}

function Queues({ zone }: { zone: string }) {
  const [param] = useParams();
  const query = $api.useQuery("get", "/api/zones/{zone}/queues", { params: { path: { zone } } });
  const chosen = query.data?.find(({ name }) => name === param("queue")) ?? query.data?.[0];
  const columns: Column<MatchQueue>[] = [
    {
      title: "Queue",
      cell: ({ name }) => (
        <Link
          className="row-link players-queue"
          href={withParams("/matchmaking", { zone, queue: name })}
          aria-current={name === chosen?.name || undefined}
        >
          {name}
        </Link>
      ),
    },
    {
      title: "Room type",
      cell: ({ room_type: type }) => <Link href={withParams("/rooms", { zone, type })}>{type}</Link>,
    },
    { title: "Waiting", kind: "number", cell: ({ players }) => count(players) },
    { title: "Longest wait", kind: "number", cell: (it) => it.tickets > 0 && age(it.longest_wait_seconds) },
    { title: "Matches", kind: "number", cell: ({ matches }) => count(matches) },
    { title: "Mean wait", kind: "number", cell: (it) => it.matches > 0 && duration(it.mean_wait_ms) },
  ];
  const add = useCan("operator") && (
    <Link className="button" href={`${zoneLink(zone)}/queues`}>
      Add one to the zone
    </Link>
  );
  return (
    <>
      <Section title="Queues" note={chosen && "Matches are counted since the zone started."}>
        <Loaded query={query}>
          {(queues) =>
            queues.length > 0 ? (
              <Table columns={columns} rows={queues} rowKey={({ name }) => name} />
            ) : (
              <Empty icon={Swords} title="This zone has no queues" action={add}>
                A queue puts players of like skill together, in a room of their own.
              </Empty>
            )
          }
        </Loaded>
      </Section>
      {chosen && <Tickets key={chosen.name} zone={zone} queue={chosen.name} roomType={chosen.room_type} />}
    </>
  );
}

function Tickets({ zone, queue, roomType }: { zone: string; queue: string; roomType: string }) {
  const { query, pager } = usePage("offset");
  const tickets = $api.useQuery(
    "get",
    "/api/zones/{zone}/queues/{queue}/tickets",
    { params: { path: { zone, queue }, query } },
    { placeholderData: keepPreviousData },
  );
  const pairs = ({ properties }: QueueTicket) => (isObject(properties) ? Object.entries(properties) : []);
  const properties: Column<QueueTicket> = {
    title: "Properties",
    cell: (ticket) => (
      <span className="mono muted players-reason">
        {pairs(ticket)
          .map(([key, value]) => `${key}: ${JSON.stringify(value)}`)
          .join(", ")}
      </span>
    ),
  };
  const columns: Column<QueueTicket>[] = [
    {
      title: "Players",
      cell: ({ players, connected }) => (
        <span className="row">
          <Company players={players} />
          {players.length > 1 && <Badge>Party</Badge>}
          {!connected && <Badge tone="warn">Dropped</Badge>}
        </span>
      ),
    },
    ...(tickets.data?.items.some((ticket) => pairs(ticket).length > 0) ? [properties] : []),
    {
      title: "Skill",
      kind: "number",
      cell: ({ skill, skill_window }) => (
        <>
          {figure(skill)} <span className="muted">± {count(skill_window)}</span>
        </>
      ),
    },
    { title: "Waited", kind: "number", cell: ({ waited_seconds }) => age(waited_seconds) },
  ];
  return (
    <Section
      title={`Waiting in ${queue}`}
      note={!!tickets.data?.total && plural(tickets.data.total, "ticket")}
    >
      <QueueRules {...{ zone, queue, roomType }} />
      <Loaded query={tickets}>
        {({ items, total }) => (
          <>
            {items.length > 0 && (
              <Table columns={columns} rows={items} rowKey={({ players }) => players[0]!.id} />
            )}
            {total === 0 && <p className="padded muted">Nobody is waiting.</p>}
            <Pager {...pager} total={total} />
          </>
        )}
      </Loaded>
    </Section>
  );
}

function Parties({ zone }: { zone: string }) {
  const { query, pager } = usePage("parties");
  const parties = $api.useQuery(
    "get",
    "/api/zones/{zone}/parties",
    { params: { path: { zone }, query } },
    { placeholderData: keepPreviousData },
  );
  const columns: Column<PlayerParty>[] = [
    { title: "Leader", cell: ({ members }) => <Company players={members.slice(0, 1)} /> },
    { title: "With", cell: ({ members }) => <Company players={members.slice(1)} /> },
    {
      title: "Queue",
      cell: ({ queue }) => (
        <span className={queue ? "players-name" : "players-word muted"}>{queue ?? "None"}</span>
      ),
    },
  ];
  return (
    <Section title="Parties" note={!!parties.data?.total && count(parties.data.total)}>
      <Loaded query={parties}>
        {({ items, total }) => (
          <>
            {items.length > 0 && <Table columns={columns} rows={items} rowKey={({ id }) => id} />}
            {total === 0 && <p className="padded muted">Nobody is in a party.</p>}
            <Pager {...pager} total={total} />
          </>
        )}
      </Loaded>
    </Section>
  );
}
