// The links to the pages that this role may open.

import {
  Archive,
  Boxes,
  Clapperboard,
  Database,
  DoorOpen,
  FileCode,
  Gamepad2,
  Gauge,
  Gavel,
  History,
  IdCard,
  type LucideIcon,
  Network,
  ScrollText,
  Settings,
  ShieldUser,
  Swords,
  Trophy,
  Users,
} from "lucide-react";
import { Link, useLocation } from "wouter";
import { $api } from "../api/client";
import type { Role } from "../api/schema";
import { can, useSession } from "../api/session";
import { countWarnings, useCluster } from "../nodes/useCluster";
import { useOnlinePlayers } from "../playground/players";
import { Badge } from "../ui/Status";

type Entry = [label: string, href: string, icon: LucideIcon, role?: Role];

const GROUPS: Record<string, Entry[]> = {
  Watch: [
    ["Overview", "/", Gauge],
    ["Rooms", "/rooms", DoorOpen],
    ["Users", "/users", Users],
    ["Logs", "/logs", ScrollText],
    ["Recordings", "/recordings", Clapperboard, "owner"],
  ],
  Players: [
    ["Accounts", "/accounts", IdCard, "operator"],
    ["Moderation", "/moderation", Gavel, "operator"],
    ["Leaderboards", "/leaderboards", Trophy],
    ["Matchmaking", "/matchmaking", Swords],
  ],
  Build: [
    ["Zones", "/zones", Boxes],
    ["Extensions", "/extensions", FileCode],
    ["Data", "/data", Database, "operator"],
    ["Playground", "/playground", Gamepad2, "operator"],
  ],
  Server: [
    ["Nodes", "/nodes", Network],
    ["Settings", "/settings", Settings],
    ["Backups", "/backups", Archive, "operator"],
    ["Admins", "/admins", ShieldUser, "owner"],
    ["Audit log", "/audit", History, "operator"],
  ],
};

export function Navigation({ onChoose }: { onChoose: () => void }) {
  const session = useSession();
  const section = `/${useLocation()[0].split("/")[1]}`;
  const problems = $api
    .useQuery("get", "/api/problems")
    .data?.filter(({ severity }) => severity !== "notice");
  const cluster = useCluster();
  const counts: Record<string, number | undefined> = {
    "/": problems?.length,
    "/nodes": cluster && countWarnings(cluster),
    "/playground": useOnlinePlayers(),
  };

  const link = ([label, href, Icon]: Entry) => (
    <Link key={href} href={href} aria-current={href === section ? "page" : undefined} onClick={onChoose}>
      <Icon />
      {label}
      {!!counts[href] && (
        <Badge tone={href === "/playground" ? "plain" : "error"}>
          {counts[href]}
          <span className="unseen">{href === "/playground" ? " connected" : " wrong"}</span>
        </Badge>
      )}
    </Link>
  );
  return (
    <nav className="navigation" aria-label="Pages">
      {Object.entries(GROUPS).map(([group, entries]) => (
        <div key={group} role="group" aria-label={group}>
          <small aria-hidden>{group}</small>
          {entries.filter(([, , , role = "viewer"]) => can(session, role)).map(link)}
        </div>
      ))}
    </nav>
  );
}
