// Sends an announcement to a user, a room, a zone or the whole server.

import { $api, api, call } from "../api/client";
import { FormDialog } from "../ui/Dialog";
import { type ReadField, SelectField, TextField } from "../ui/Form";
import { plural } from "../ui/format";
import { toast } from "../ui/toast";

interface Props {
  /** With neither a user nor a room, the admin chooses a zone or all of them, starting from this one. */
  zone?: string;
  room?: { id: string; name: string };
  user?: { id: string; name: string };
  onClose: () => void;
}

export function Announce({ zone, room, user, onClose }: Props) {
  const target = user ?? room;
  async function send(value: ReadField) {
    const to = user ? { user: user.id } : room ? { room: room.id } : { zone: value("zone") || undefined };
    const { recipients } = await call(
      api.POST("/api/announcements", { body: { text: value("text"), ...to } }),
    );
    if (recipients > 0) toast(`Sent to ${plural(recipients, "user")}.`);
    else toast("Nobody was online to receive it.", "warn");
  }
  return (
    <FormDialog
      title={target ? `Announce to ${target.name}` : "Announce"}
      action="Send"
      onSubmit={send}
      onClose={onClose}
    >
      <TextField
        label="Text"
        name="text"
        maxLength={1000}
        hint={
          <>
            Clients get a message named <code>announcement</code>. It is up to the game to show it.
          </>
        }
      />
      {!target && <Audience zone={zone} />}
    </FormDialog>
  );
}

function Audience({ zone = "" }: { zone?: string }) {
  const { data: zones = [] } = $api.useQuery("get", "/api/zones");
  // The zone that was asked for is there from the start, or the choice would fall back to everyone.
  const names = [...new Set([...zones.map(({ name }) => name), zone])].filter(Boolean);
  return (
    <SelectField label="To" name="zone" defaultValue={zone}>
      <option value="">Everyone on the server</option>
      {names.map((name) => (
        <option key={name} value={name}>
          Everyone in {name}
        </option>
      ))}
    </SelectField>
  );
}
