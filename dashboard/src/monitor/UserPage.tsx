// One login: its connection, its rooms and its traffic.

import { Ban, Braces, Megaphone, MicOff, UserRoundX, UserX } from "lucide-react";
import { useState, type ReactNode } from "react";
import { Link } from "wouter";

import { $api } from "../api/client";
import { POLL_MS } from "../api/queries";
import type { UserDetail, UserSeat } from "../api/schema";
import { useCan } from "../api/session";
import { RecentLog } from "../logs/RecentLog";
import { NodeLink } from "../nodes/mentions";
import { ROLE_NAMES } from "../players/Player";
import { Impose } from "../players/sanctionDialogs";
import { TRANSPORTS } from "../transports/addresses";
import { bytes, count, dateTime, plural } from "../ui/format";
import { accountLink, roomLink, zoneLink } from "../ui/links";
import { Loaded, useLastError } from "../ui/Loaded";
import { Menu } from "../ui/Menu";
import { Empty, Page, Section } from "../ui/Page";
import { Badge, Facts, Notice, Stats } from "../ui/Status";
import { Table, type Column } from "../ui/Table";
import { useParams, withParams } from "../ui/useParams";
import { age } from "./age";
import { Announce } from "./Announce";
import { UserBadges } from "./badges";
import { Kick } from "./dialogs";
import { ExcerptTree, RoomContext } from "./ExcerptTree";
import { LookDialog, MemberDialog } from "./Look";
import "./monitor.css";

const CRUMBS = [{ label: "Users", href: "/users" }];

export function UserPage({ id }: { id: string }) {
  const query = $api.useQuery(
    "get",
    "/api/users/{user}",
    { params: { path: { user: id } } },
    {
      // Sharing would lose a key named `__proto__`.
      structuralSharing: false,
      // Also once they have gone, as an account comes back under the same id.
      refetchInterval: POLL_MS,
    },
  );
  const isGone = useLastError(query)?.code === "not_found";
  if (query.data) return <User user={query.data} isGone={isGone} />;

  const log = (
    <Link className="button" href={withParams("/logs", { user: id })}>
      See their log
    </Link>
  );
  return (
    <Page title={id} crumbs={CRUMBS}>
      <div className="card">
        {isGone ? (
          <Empty icon={UserRoundX} title="This user is not online" action={log}>
            A guest’s id names one login, so one who has come back has a new one. An account keeps its id.
          </Empty>
        ) : (
          <Loaded query={query}>{() => null}</Loaded>
        )}
      </div>
    </Page>
  );
}

function User({ user, isGone }: { user: UserDetail; isGone: boolean }) {
  const { id, name, zone } = user;
  const [dialog, setDialog] = useState<ReactNode>(null);
  const onClose = () => setDialog(null);
  const isOperator = useCan("operator");
  const account = isOperator ? <Link href={accountLink(zone, id)}>See their account</Link> : "Yes";
  const actions = isOperator && !isGone && (
    <>
      <button onClick={() => setDialog(<Announce {...{ user, onClose }} />)}>
        <Megaphone /> Announce
      </button>
      <button onClick={() => setDialog(<Impose {...{ zone, user, onClose }} kind="mute" />)}>
        <MicOff /> Mute
      </button>
      <button className="danger" onClick={() => setDialog(<Kick {...{ user, onClose }} />)}>
        <UserX /> Kick
      </button>
      <button
        className="danger"
        onClick={() => setDialog(<Impose {...{ zone, user, onClose }} kind="ban" />)}
      >
        <Ban /> Ban
      </button>
    </>
  );
  const search = (
    <Link className="button" href={withParams("/users", { zone, q: name })}>
      Look for a new login
    </Link>
  );

  return (
    <RoomContext value={{ isGone, isLua: false }}>
      <Page
        title={name}
        crumbs={CRUMBS}
        badges={isGone ? <Badge>Offline</Badge> : <UserBadges user={user} />}
        actions={actions}
      >
        {isGone && (
          <div role="status">
            <Notice tone="warn" action={search}>
              <strong>This user has gone.</strong> This is how they last were.
            </Notice>
          </div>
        )}
        {!isGone && !user.connected && (
          <Notice tone="info">
            Their connection is lost. They keep their seats until they resume, or <code>resume_seconds</code>{" "}
            run out.
          </Notice>
        )}
        <Stats
          stats={[
            { label: "Ping", value: user.connected ? `${count(user.ping_ms)} ms` : "None" },
            { label: "Online for", value: age(user.online_seconds) },
            { label: "From them", value: bytes(user.bytes_in), note: plural(user.messages_in, "message") },
            { label: "To them", value: bytes(user.bytes_out), note: plural(user.messages_out, "message") },
          ]}
        />
        <div className="columns">
          <Section title="Connection" padded>
            <Facts
              facts={{
                Id: <span className="mono">{id}</span>,
                Zone: <Link href={zoneLink(zone)}>{zone}</Link>,
                Node: user.node ? <NodeLink name={user.node} /> : undefined,
                Role: ROLE_NAMES[user.role],
                Account: user.account ? account : "None",
                Address: <span className="mono">{user.address}</span>,
                Transport: user.connected ? TRANSPORTS[user.transport] : "None",
                Dialect: user.dialect === "json" ? "JSON" : "Binary",
                "Logged in": dateTime(user.logged_in_at),
              }}
            />
          </Section>
          <div className="stack">
            <Seats
              {...{ user, isGone }}
              onKick={(room) => setDialog(<Kick {...{ user, room, onClose }} />)}
            />
            <Section title="Profile" note="The zone’s script writes it." padded>
              <ExcerptTree
                label="Profile"
                excerpt={user.profile}
                source={{ room: `z.${zone}`, of: "profile", id }}
              />
            </Section>
          </div>
        </div>
        <Section title="Log">
          <RecentLog filter={{ user: id }} />
        </Section>
        <LookDialog />
        {dialog}
      </Page>
    </RoomContext>
  );
}

function Seats({
  user,
  isGone,
  onKick,
}: {
  user: UserDetail;
  isGone: boolean;
  onKick: (room: UserSeat) => void;
}) {
  const [param, setParams] = useParams();
  const canKick = useCan("operator") && !isGone;
  const chosen = param("seat");
  const choose = (seat: string | null) => setParams({ seat }, { push: true });
  const columns: Column<UserSeat>[] = [
    {
      title: "Room",
      cell: ({ id, name }) => (
        <span className="row">
          <Link className="row-link" href={roomLink(id)}>
            {name}
          </Link>
          <span className="mono muted">{id}</span>
        </span>
      ),
    },
    {
      title: "Actions",
      kind: "actions",
      cell: (room) => (
        <Menu
          label={`Actions for ${room.name}`}
          items={[
            !isGone && { label: "Show their data", icon: Braces, onSelect: () => choose(room.id) },
            canKick && {
              label: "Kick from the room",
              icon: UserX,
              danger: true,
              onSelect: () => onKick(room),
            },
          ]}
        />
      ),
    },
  ];
  return (
    <Section title="Rooms">
      {user.rooms.length > 0 ? (
        <Table columns={columns} rows={user.rooms} rowKey={({ id }) => id} />
      ) : (
        <p className="padded muted">In no room.</p>
      )}
      {chosen && (
        <MemberDialog
          title={`${user.name} in ${user.rooms.find(({ id }) => id === chosen)?.name ?? chosen}`}
          room={chosen}
          user={user.id}
          onClose={() => choose(null)}
        />
      )}
    </Section>
  );
}
