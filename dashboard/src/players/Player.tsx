// How a player and their role are shown, wherever they are named.

import { Link } from "wouter";

import type { PlayerRole } from "../api/schema";
import { Badge } from "../ui/Status";
import "./players.css";

export const ROLE_NAMES: Record<PlayerRole, string> = {
  guest: "Guest",
  player: "Player",
  moderator: "Moderator",
  admin: "Admin",
};

/** Only for the roles that stand out. */
export function RoleBadge({ role }: { role: PlayerRole }) {
  return (role === "moderator" || role === "admin") && <Badge tone="info">{ROLE_NAMES[role]}</Badge>;
}

export function Player({ id, name, href }: { id: string; name?: string | null; href?: string }) {
  const label = <bdi>{name ?? "Someone who has gone"}</bdi>;
  return (
    <span className="players-name">
      {href && name ? <Link href={href}>{label}</Link> : label} <span className="mono muted">{id}</span>
    </span>
  );
}
