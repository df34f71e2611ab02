// The top of a room's page: where it belongs, what is wrong in it, and its figures.

import { Link } from "wouter";

import type { RoomDetail } from "../api/schema";
import { NodeLink } from "../nodes/mentions";
import { bytes, count, duration, figure } from "../ui/format";
import { extensionLink, sourceLink, userLink, zoneLink } from "../ui/links";
import { Notice, Stats } from "../ui/Status";
import { withParams } from "../ui/useParams";
import { age } from "./age";
import { TROUBLES } from "./badges";

export function Lineage({ room }: { room: RoomDetail }) {
  const { id, zone, room_type, group, title, owner, code, extension, version, is_zone_script } = room;
  return (
    <span className="monitor-lineage">
      {!is_zone_script && <span className="mono">{id}</span>}
      {title && <q dir="auto">{title}</q>}
      <span>
        Zone <Link href={zoneLink(zone)}>{zone}</Link>
      </span>
      {room.node && (
        <span>
          Node <NodeLink name={room.node} />
        </span>
      )}
      {room_type && (
        <span>
          Type <Link href={withParams("/rooms", { zone, type: room_type })}>{room_type}</Link>
        </span>
      )}
      {group && (
        <span>
          Group <Link href={withParams("/rooms", { zone, group })}>{group}</Link>
        </span>
      )}
      {owner && (
        <span>
          Owner <Link href={userLink(owner)}>{room.owner_name ?? owner}</Link>
        </span>
      )}
      {code && (
        <span>
          Code <span className="mono">{code}</span>
        </span>
      )}
      {extension ? (
        <span>
          Extension <Link href={extensionLink(extension)}>{extension}</Link>{" "}
          <span className="mono">{version}</span>
        </span>
      ) : (
        <span>{is_zone_script ? "No script of its own" : "Relay room"}</span>
      )}
    </span>
  );
}

export function Place({ file, line }: { file: string; line?: number | null }) {
  const [href, text] = [sourceLink(file, line), line ? `${file}:${line}` : file];
  return <span className="mono">{href ? <Link href={href}>{text}</Link> : text}</span>;
}

export function Troubles({ room }: { room: RoomDetail }) {
  return (
    <>
      {room.trouble_details.map(({ kind, handler, file, line, cause, count: times }) => (
        // Not an alert, which would be read out again at each new count.
        <Notice key={kind} tone="warn">
          <strong>
            {TROUBLES[kind]}
            {handler && ` in ${handler}`}
            {times > 1 && `, ${count(times)} times`}.
          </strong>{" "}
          {file && <Place {...{ file, line }} />} {cause}
        </Notice>
      ))}
      {room.outdated && (
        <Notice tone="info">
          This runs version <code>{room.version}</code>, and the newest is <code>{room.newest_version}</code>.
        </Notice>
      )}
    </>
  );
}

export function Figures({ room }: { room: RoomDetail }) {
  const { members, max_users, age_seconds, tick_rate, memory_bytes, memory_limit_bytes, handler_ms } = room;
  const { spectators, max_spectators } = room;
  const watching = { label: "Spectators", value: count(spectators), note: `of ${count(max_spectators)}` };
  const isWatched = spectators + max_spectators > 0;
  const ofAll = [
    {
      label: room.is_zone_script ? "Users" : isWatched ? "Players" : "Members",
      value: count(Math.max(0, members.total - spectators)),
      note: `of ${count(max_users)}`,
    },
    ...(isWatched ? [watching] : []),
    { label: "Age", value: age(age_seconds) },
    { label: "Ticks", value: tick_rate > 0 ? count(tick_rate) : "None", note: tick_rate > 0 && "a second" },
  ];
  const ofScript = [
    {
      label: room.language === "rhai" ? "Memory, estimated" : "Memory",
      value: bytes(memory_bytes ?? 0),
      note: `of ${bytes(memory_limit_bytes)}`,
    },
    {
      label: "Script time",
      value: duration(handler_ms),
      note: age_seconds > 0 && `${figure(handler_ms / age_seconds / 10)}% of its age`,
    },
  ];
  return <Stats stats={room.language ? [...ofAll, ...ofScript] : ofAll} />;
}
