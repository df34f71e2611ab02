// Takes a seat: in a room that is always there, in a room of a type, in a room by its name or id, or by a queue.

import { DoorClosed } from "lucide-react";
import { Link } from "wouter";

import { $api } from "../api/client";
import type { Catalogue } from "../api/schema";
import { SLOW_POLL } from "../players/ZonedPage";
import { Field } from "../ui/Form";
import { extensionLink } from "../ui/links";
import { Empty } from "../ui/Page";
import { Notice } from "../ui/Status";
import { isObject } from "../value/json";
import { entryFor } from "./catalogue";
import type { Player } from "./player";
import { useKept, usePlayers } from "./players";
import { RequestForm } from "./RequestForm";
import type { Shape } from "./shape";

const TICKET: Shape = {
  properties: { type: "map", optional: true },
  skill: { type: "number", optional: true },
};

export function JoinForm({ player, catalogue }: { player: Player; catalogue: Catalogue }) {
  const [wanted, choose] = useKept(player, "join choice", "");
  const [typed, setTyped] = useKept(player, "join name", "");
  const [create, setCreate] = useKept(player, "join create", false);
  const { zone } = player.login;
  const queues = $api.useQuery("get", "/api/zones/{zone}/queues", { params: { path: { zone } } }, SLOW_POLL);
  const theirs = usePlayers()
    .filter((other) => other.login.zone === zone && other.status.is === "online")
    .flatMap(({ seats }) => seats.map(({ name }) => name))
    .filter((name) => !catalogue.rooms.some((room) => room.name === name));

  if (catalogue.rooms.length + catalogue.room_types.length === 0) {
    return (
      <Empty icon={DoorClosed} title="There is no room to join">
        The zone’s own commands and private chat are under Zone.
      </Empty>
    );
  }

  const groups = {
    "Room types": catalogue.room_types.map(({ name }) => `type ${name}`),
    "Rooms that are always there": catalogue.rooms.map(({ name }) => `room ${name}`),
    Queues: (queues.data ?? []).map(({ name }) => `queue ${name}`),
    "Rooms with test players": [...new Set(theirs)].map((name) => `room ${name}`),
  };
  const choices = [...Object.values(groups).flat(), "other"];
  const choice = choices.includes(wanted) ? wanted : (choices[0] ?? "other");
  const [isType, name] = [choice.startsWith("type "), choice === "other" ? typed : nameIn(choice)];
  const isQueue = choice.startsWith("queue ");
  const entry = isType
    ? catalogue.room_types.find((type) => type.name === name)
    : isQueue
      ? undefined
      : entryFor(catalogue, name);

  async function queue(ticket: unknown) {
    const reply = await player.request("queue", { queue: name, ...(isObject(ticket) && ticket) });
    return reply?.error && reply;
  }

  async function join(options: unknown) {
    const target = isType ? { type: name, create: create || undefined } : { room: name };
    const reply = await player.request("join", { ...target, options });
    // The new seat's tab is the answer to a join that succeeds.
    return reply?.error && reply;
  }

  return (
    <div className="stack">
      <select aria-label="Room to join" value={choice} onChange={(event) => choose(event.target.value)}>
        {Object.entries(groups).map(
          ([label, members]) =>
            members.length > 0 && (
              <optgroup key={label} label={label}>
                {members.map((member) => (
                  <option key={member} value={member}>
                    {member.startsWith("queue ") ? `${nameIn(member)} (queue)` : nameIn(member)}
                  </option>
                ))}
              </optgroup>
            ),
        )}
        <option value="other">Another room, by name or id…</option>
      </select>
      {entry?.client_join === false && (
        <Notice>
          Clients cannot ask for a seat here. Only a script, an invitation or a queue gives one.
        </Notice>
      )}
      {entry?.extension && !entry.available && (
        <Notice tone="warn">
          Its extension, <Link href={extensionLink(entry.extension)}>{entry.extension}</Link>, is missing or
          has never loaded.
        </Notice>
      )}
      <RequestForm
        key={choice}
        player={player}
        draftName={`join ${choice}`}
        valueName={isQueue ? "fields" : "options"}
        shape={isQueue ? TICKET : choice === "other" ? undefined : (entry?.options ?? {})}
        action={isQueue ? "Queue" : "Join"}
        send={isQueue ? queue : join}
      >
        {choice === "other" && (
          <Field label="Name or id" name="room" value={typed} onChange={(e) => setTyped(e.target.value)} />
        )}
        {isType && (
          <label className="row">
            <input type="checkbox" checked={create} onChange={(event) => setCreate(event.target.checked)} />
            Make a new room, even if one has a free seat
          </label>
        )}
      </RequestForm>
    </div>
  );
}

const nameIn = (choice: string) => choice.slice(choice.indexOf(" ") + 1);
