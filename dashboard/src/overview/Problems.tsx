// What is wrong just now, each with the way to its line, its rooms or its zone.

import { ChevronDown, ChevronUp, CircleAlert, Info, TriangleAlert } from "lucide-react";
import { Link } from "wouter";
import type { Problem } from "../api/schema";
import { Ticks } from "../schema/Ticks";
import { count, plural } from "../ui/format";
import { extensionLink, roomLink, sourceLink, zoneLink } from "../ui/links";
import { useParams, withParams } from "../ui/useParams";

const SHOWN_AT_FIRST = 4;
const ICONS = { error: CircleAlert, warning: TriangleAlert, notice: Info };

export function Problems({ problems }: { problems: Problem[] }) {
  const [param, setParams] = useParams();
  const showsAll = param("problems") === "all";
  if (problems.length === 0) return null;
  return (
    <section className="overview-problems card" aria-label="Problems">
      <ul>
        {problems.slice(0, showsAll ? undefined : SHOWN_AT_FIRST).map((problem, index) => (
          <Entry key={index} problem={problem} />
        ))}
      </ul>
      {problems.length > SHOWN_AT_FIRST && (
        <button
          type="button"
          className="quiet"
          onClick={() => setParams({ problems: showsAll ? null : "all" })}
        >
          {showsAll ? <ChevronUp /> : <ChevronDown />}
          {showsAll ? "Show fewer" : `Show ${count(problems.length - SHOWN_AT_FIRST)} more`}
        </button>
      )}
    </section>
  );
}

function Entry({ problem }: { problem: Problem }) {
  const Icon = ICONS[problem.severity];
  const remedy = remedyFor(problem);
  return (
    <li className={problem.severity}>
      <Icon role="img" aria-hidden={false} aria-label={problem.severity} />
      <div>
        <strong>{problem.title}</strong>
        <p className="overview-cause">
          <Ticks text={problem.cause} />
        </p>
        <Rooms problem={problem} />
      </div>
      {remedy && (
        <Link className="button small" href={remedy.href}>
          {remedy.label}
        </Link>
      )}
    </li>
  );
}

function remedyFor({
  kind,
  file,
  line,
  zone,
  extension,
}: Problem): { label: string; href: string } | undefined {
  const source = file && sourceLink(file, line);
  if (source) return { label: `${file.split("/").pop()}:${line}`, href: source };
  if (extension) return { label: "Open the script", href: extensionLink(extension) };
  if (kind === "restart_waiting" || kind === "broken_certificate")
    return { label: "Open the settings", href: "/settings" };
  if (kind === "backup_failed") return { label: "Open the backups", href: "/backups" };
  if (kind === "store_failed" || kind === "snapshot_set_aside")
    return { label: "Open the log", href: "/logs?level=error" };
  return zone ? { label: "Open the zone", href: zoneLink(zone) } : undefined;
}

function Rooms({ problem: { rooms, zone, extension, kind } }: { problem: Problem }) {
  if (!rooms) return null;
  const others = rooms.count - rooms.examples.length;
  return (
    <p className="overview-rooms muted">
      {kind === "reload_failed" || rooms.times === 1 ? "In " : `${count(rooms.times)} times, in `}
      {rooms.examples.map(({ id, name, is_open }, index) => (
        <span key={id}>
          {index > 0 && ", "}
          {is_open ? <Link href={roomLink(id)}>{name}</Link> : `${name} (closed)`}
        </span>
      ))}
      {others > 0 && " and "}
      {others > 0 && (
        <Link href={withParams("/rooms", { zone, extension })}>{plural(others, "more room")}</Link>
      )}
      {" · "}
      <Link href={withParams("/logs", { level: "warn", zone, extension })}>See the log</Link>
    </p>
  );
}
