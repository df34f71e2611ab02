// One room, or a zone's own script, as it is now.

import { keepPreviousData } from "@tanstack/react-query";
import { DoorClosed, Megaphone } from "lucide-react";
import { useState } from "react";
import { Link } from "wouter";

import { $api, hasCode } from "../api/client";
import { POLL_MS } from "../api/queries";
import type { RoomDetail } from "../api/schema";
import { useCan } from "../api/session";
import { zoneLink } from "../ui/links";
import { Loaded, useLastError } from "../ui/Loaded";
import { Empty, Page } from "../ui/Page";
import { Badge, Notice } from "../ui/Status";
import { useParams, withParams } from "../ui/useParams";
import { Announce } from "./Announce";
import { RoomBadges } from "./badges";
import { CloseRoom } from "./dialogs";
import { Dormant } from "./Dormant";
import { RoomContext } from "./ExcerptTree";
import { wholeNumber } from "./listing";
import { LookDialog } from "./Look";
import { MEMBERS_SHOWN } from "./Members";
import { Figures, Lineage, Troubles } from "./RoomHead";
import { RoomTabs } from "./RoomTabs";
import "./monitor.css";

export function RoomPage({ id }: { id: string }) {
  const [param] = useParams();
  const zone = id.startsWith("z.") ? id.slice(2) : undefined;
  const interest = {
    offset: wholeNumber(param("offset")),
    limit: MEMBERS_SHOWN,
    kind: param("kind") || undefined,
  };
  const query = $api.useQuery(
    "get",
    "/api/rooms/{room}",
    { params: { path: { room: id }, query: interest } },
    {
      placeholderData: keepPreviousData,
      // Sharing would lose a key named `__proto__`.
      structuralSharing: false,
      // A zone may start again, but a room's id is never used twice.
      refetchInterval: ({ state }) => (!zone && hasCode(state.error, "not_found") ? false : POLL_MS),
    },
  );
  const error = useLastError(query);
  const isGone = error?.code === "not_found";
  const crumbs = zone
    ? [
        { label: "Zones", href: "/zones" },
        { label: zone, href: zoneLink(zone) },
      ]
    : [{ label: "Rooms", href: "/rooms" }];

  if (error?.code === "room_asleep" || error?.code === "room_stranded")
    return (
      <Dormant {...{ id, crumbs }} stranded={error.code === "room_stranded" ? error.message : undefined} />
    );
  if (query.data)
    return <Room room={query.data} {...{ crumbs, isGone }} isBusy={error?.code === "room_busy"} />;
  const log = (
    <Link className="button" href={withParams("/logs", zone ? { zone } : { room: id })}>
      See its log
    </Link>
  );
  return (
    <Page title={zone ? "Zone script" : id} crumbs={crumbs}>
      <div className="card">
        {isGone ? (
          <Empty
            icon={DoorClosed}
            title={zone ? "This zone is not running" : "This room is not open"}
            action={log}
          >
            {zone ? "It is turned off, or there is none of that name." : "It has closed, or it never was."}
          </Empty>
        ) : (
          <Loaded query={query}>{() => null}</Loaded>
        )}
      </div>
    </Page>
  );
}

interface RoomProps {
  room: RoomDetail;
  crumbs: { label: string; href: string }[];
  isGone: boolean;
  isBusy: boolean;
}

function Room({ room, crumbs, isGone, isBusy }: RoomProps) {
  const [dialog, setDialog] = useState<"announce" | "close">();
  const onClose = () => setDialog(undefined);
  const isZone = room.is_zone_script;
  const actions = useCan("operator") && !isGone && (
    <>
      <button onClick={() => setDialog("announce")}>
        <Megaphone /> Announce
      </button>
      {!isZone && (
        <button className="danger" onClick={() => setDialog("close")}>
          <DoorClosed /> Close room
        </button>
      )}
    </>
  );

  return (
    <RoomContext value={{ isGone, isLua: room.language === "lua" }}>
      <Page
        title={isZone ? "Zone script" : room.name}
        badges={isGone ? <Badge>{isZone ? "Stopped" : "Closed"}</Badge> : <RoomBadges room={room} />}
        description={<Lineage room={room} />}
        {...{ crumbs, actions }}
      >
        <div className="stack">
          {isGone ? <Gone room={room} /> : <Troubles room={room} />}
          {isBusy && <Notice tone="warn">It is too busy to answer just now. This is how it last was.</Notice>}
          <Figures room={room} />
        </div>
        <RoomTabs room={room} />
        <LookDialog />
        {dialog === "announce" && (
          <Announce {...(isZone ? { zone: room.zone } : { room })} onClose={onClose} />
        )}
        {dialog === "close" && <CloseRoom {...{ room, onClose }} />}
      </Page>
    </RoomContext>
  );
}

function Gone({ room: { is_zone_script, zone, name, room_type } }: { room: RoomDetail }) {
  const onward = (
    <Link
      className="button"
      href={withParams("/rooms", room_type ? { zone, type: room_type } : { zone, q: name })}
    >
      {room_type ? "Other rooms of its type" : "Find its successor"}
    </Link>
  );
  return (
    <div role="status">
      <Notice tone="warn" action={!is_zone_script && onward}>
        <strong>{is_zone_script ? "This zone has stopped." : "This room has closed."}</strong> This is how it
        last was.
      </Notice>
    </div>
  );
}
