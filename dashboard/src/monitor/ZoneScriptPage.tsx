// A zone's own script, which the server runs as a room whose members are the zone's users.

import { RoomPage } from "./RoomPage";

export function ZoneScriptPage({ zone }: { zone: string }) {
  return <RoomPage id={`z.${zone}`} />;
}
