// Who is in a room.

import { Braces, Megaphone, Radar, UsersRound, UserX } from "lucide-react";
import { use, useState, type ReactNode } from "react";
import { Link } from "wouter";

import type { RoomDetail, RoomMember } from "../api/schema";
import { useCan } from "../api/session";
import { count } from "../ui/format";
import { userLink } from "../ui/links";
import { Menu } from "../ui/Menu";
import { Empty } from "../ui/Page";
import { Table, type Column } from "../ui/Table";
import { useParams } from "../ui/useParams";
import { preview } from "../value/spell";
import { Announce } from "./Announce";
import { UserBadges } from "./badges";
import { Kick } from "./dialogs";
import { RoomContext } from "./ExcerptTree";
import { ListPager } from "./listing";
import { MemberDialog, Peek } from "./Look";

export const MEMBERS_SHOWN = 25;

export function Members({ room }: { room: RoomDetail }) {
  const [param, setParams] = useParams();
  const [dialog, setDialog] = useState<ReactNode>(null);
  const { isGone } = use(RoomContext);
  const canAct = useCan("operator") && !isGone;
  const { items, total } = room.members;
  const [isZone, chosen] = [room.is_zone_script, param("member")];
  const choose = (member: string | null) => setParams({ member }, { push: true });
  const onClose = () => setDialog(null);

  const team: Column<RoomMember> = {
    title: "Team",
    cell: ({ team }) =>
      team !== null && (
        <span className="monitor-name row">{typeof team === "string" ? team : preview(team)}</span>
      ),
  };
  const queue: Column<RoomMember> = {
    title: "Queued inputs",
    kind: "number",
    cell: ({ queued_inputs }) => count(queued_inputs ?? 0),
  };
  const speeding: Column<RoomMember> = {
    title: "Speed violations",
    kind: "number",
    cell: ({ speed_violations }) => (
      <span className={speed_violations ? "error-text" : undefined}>{count(speed_violations ?? 0)}</span>
    ),
  };
  const columns: Column<RoomMember>[] = [
    {
      title: "Name",
      cell: ({ id, name, ...user }) => (
        <span className="row monitor-name">
          <Link href={userLink(id)}>{name}</Link>
          <span className="mono muted">{id}</span>
          <UserBadges user={user} />
        </span>
      ),
    },
    ...(items.some(({ team }) => team !== null) ? [team] : []),
    {
      title: isZone ? "Profile" : "Vars",
      cell: ({ id, vars, profile }) => <Peek excerpt={isZone ? profile : vars} onOpen={() => choose(id)} />,
    },
    { title: "Ping", kind: "number", cell: ({ ping_ms, connected }) => connected && `${count(ping_ms)} ms` },
    ...(items.some(({ queued_inputs }) => queued_inputs !== null) ? [queue] : []),
    ...(items.some(({ speed_violations }) => speed_violations !== null) ? [speeding] : []),
    {
      title: "Actions",
      kind: "actions",
      cell: (user) => (
        <Menu
          label={`Actions for ${user.name}`}
          items={[
            !isGone && { label: "Show data", icon: Braces, onSelect: () => choose(user.id) },
            !isGone &&
              room.entity_count > 0 && {
                label: "Show range on the map",
                icon: Radar,
                onSelect: () => setParams({ tab: "map", range: user.id }, { push: true }),
              },
            canAct && {
              label: "Announce",
              icon: Megaphone,
              onSelect: () => setDialog(<Announce {...{ user, onClose }} />),
            },
            canAct && {
              label: isZone ? "Kick" : "Kick from the room",
              icon: UserX,
              danger: true,
              onSelect: () => setDialog(<Kick {...{ user, onClose }} room={isZone ? undefined : room} />),
            },
          ]}
        />
      ),
    },
  ];

  return (
    <div className="card monitor-wide">
      {items.length > 0 && <Table columns={columns} rows={items} rowKey={({ id }) => id} />}
      {total === 0 && <Empty icon={UsersRound} title="Nobody is here" />}
      <ListPager total={total} limit={MEMBERS_SHOWN} />
      {chosen && (
        <MemberDialog
          title={items.find(({ id }) => id === chosen)?.name ?? chosen}
          room={room.id}
          user={chosen}
          onClose={() => choose(null)}
        />
      )}
      {dialog}
    </div>
  );
}
