// Confirms kicking a user and closing a room.

import { api, call } from "../api/client";
import type { RoomSummary } from "../api/schema";
import { FormDialog } from "../ui/Dialog";
import { Field, type ReadField } from "../ui/Form";
import { plural } from "../ui/format";
import { toast } from "../ui/toast";

interface KickProps {
  user: { id: string; name: string };
  /** Without one, the login ends. */
  room?: { id: string; name: string };
  onClose: () => void;
}

export function Kick({ user, room, onClose }: KickProps) {
  async function kick(value: ReadField) {
    const body = { room: room?.id, reason: value("reason") };
    await call(api.POST("/api/users/{user}/kick", { params: { path: { user: user.id } }, body }));
    toast(`Kicked ${user.name}.`);
  }
  const title = `Kick ${user.name} from ${room?.name ?? "the zone"}?`;
  return (
    <FormDialog {...{ title, onClose }} action="Kick" danger onSubmit={kick}>
      <p>
        {room
          ? "They lose this seat and stay logged in. Nothing stops them from joining again."
          : "They leave every room and are disconnected. Nothing stops them from logging in again."}
      </p>
      <Field
        label="Reason"
        name="reason"
        required={false}
        maxLength={500}
        hint="Optional. The player is told."
      />
    </FormDialog>
  );
}

export function CloseRoom({ room, onClose }: { room: RoomSummary; onClose: () => void }) {
  async function close() {
    const { closed } = await call(
      api.POST("/api/rooms/{room}/close", { params: { path: { room: room.id } } }),
    );
    if (closed) toast(`Closed ${room.name}.`);
    else toast(`${room.name} is busy, and will close once it has caught up.`, "warn");
  }
  return (
    <FormDialog title={`Close ${room.name}?`} action="Close room" danger onSubmit={close} onClose={onClose}>
      <p>
        {room.users > 0 && `This puts out ${plural(room.users, "member")}. `}
        The room’s vars, state, entities and timers are lost.
        {!room.room_type && " As a room that is always there, it then opens afresh."}
      </p>
    </FormDialog>
  );
}
