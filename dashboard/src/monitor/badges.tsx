// What is notable about a room or a user, at a glance.

import type { PlayerRole, RoomSummary, RoomTroubleKind } from "../api/schema";
import { RoleBadge } from "../players/Player";
import { Badge } from "../ui/Status";

export const TROUBLES: Record<RoomTroubleKind, string> = {
  reload_failed: "Reload failed",
  overrun: "Over budget",
  skipped: "Calls skipped",
  falling_behind: "Falling behind",
  script_error: "Script error",
};

export function RoomBadges({ room }: { room: RoomSummary }) {
  return (
    <>
      {room.troubles.map((kind) => (
        <Badge key={kind} tone="error">
          {TROUBLES[kind]}
        </Badge>
      ))}
      {room.stranded && <Badge tone="error">Stranded</Badge>}
      {room.outdated && <Badge tone="warn">Outdated</Badge>}
      {room.persistent && <Badge>Persistent</Badge>}
      {room.asleep && !room.stranded && <Badge>Asleep</Badge>}
      {room.recorded && <Badge tone="info">Recorded</Badge>}
      {room.locked && <Badge>Locked</Badge>}
      {room.hidden && <Badge>Hidden</Badge>}
      {room.has_password && <Badge>Password</Badge>}
      {!room.listed && !room.id.startsWith("z.") && <Badge>Takes nobody new</Badge>}
    </>
  );
}

interface Standing {
  role: PlayerRole;
  test: boolean;
  connected: boolean;
  account?: boolean;
  muted?: boolean;
  spectator?: boolean;
}

export function UserBadges({ user }: { user: Standing }) {
  return (
    <>
      {user.account && user.role === "player" && <Badge>Account</Badge>}
      <RoleBadge role={user.role} />
      {user.spectator && <Badge>Spectator</Badge>}
      {user.muted && <Badge tone="warn">Muted</Badge>}
      {!user.connected && <Badge tone="warn">Dropped</Badge>}
      {user.test && <Badge tone="info">Test player</Badge>}
    </>
  );
}
