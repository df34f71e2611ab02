// What a test player can send to one room, or to the zone: the script's commands, and the protocol's own requests.

import { memo } from "react";

import { $api } from "../api/client";
import type { Catalogue, CatalogueEntry } from "../api/schema";
import { SLOW_POLL } from "../players/ZonedPage";
import { Field, Form } from "../ui/Form";
import { isObject } from "../value/json";
import { entryFor } from "./catalogue";
import type { Reply } from "./link";
import type { Player } from "./player";
import { useKept, usePlayers } from "./players";
import { InputForm, WriteForm } from "./RealTimeForms";
import { JsonField, Outcome, RequestForm } from "./RequestForm";
import type { Shape } from "./shape";

interface Props {
  player: Player;
  /** The id and the name of the room. The zone has neither. */
  room?: string;
  roomName?: string;
  catalogue?: Catalogue;
}

interface Request {
  label: string;
  shape: Shape;
}

const TEXT = { type: "text" };
const SOME_TEXT = { type: "text", optional: true };
const PATCH = { type: "map", optional: true };

function roomRequests(entry?: CatalogueEntry): Record<string, Request> {
  const labels = [`Only within ${entry?.nearby_radius}`];
  const reach: Shape = entry?.nearby_radius
    ? { nearby: { type: "boolean", optional: true, one_of: [true], labels } }
    : {};
  return {
    chat: { label: "Chat", shape: { text: TEXT, ...reach } },
    set: { label: "Set vars", shape: { vars: PATCH, room_vars: PATCH } },
    relay: {
      label: "Relay a message",
      shape: { name: TEXT, data: { type: "any", optional: true }, ...reach },
    },
  };
}

function zoneRequests(players: Player[], boards: string[]): Record<string, Request> {
  const users = players.flatMap(({ status }) => (status.is === "online" ? [status.user] : []));
  const to = { type: "text", one_of: users.map(({ id }) => id), labels: users.map(({ name }) => name) };
  const leaderboard = {
    label: "Read a leaderboard",
    shape: {
      board: { type: "text", one_of: boards },
      view: { ...SOME_TEXT, one_of: ["top", "around", "friends"] },
    },
  };
  return {
    chat: { label: "Private chat", shape: { to, text: TEXT } },
    rooms: { label: "List rooms", shape: { group: SOME_TEXT, type: SOME_TEXT } },
    ...(boards.length > 0 && { leaderboard }),
    register: { label: "Become an account", shape: { password: TEXT } },
    ping: { label: "Ping", shape: {} },
  };
}

export const Composer = memo(function Composer({ player, room, roomName, catalogue }: Props) {
  const entry = roomName && catalogue ? entryFor(catalogue, roomName) : undefined;
  // By the kind of room, so that what was typed is still there in the next room of that kind.
  const place = room ? `room ${entry?.name ?? roomName}` : "zone";
  const [wanted, choose] = useKept(player, `${place} choice`, "");
  const { zone } = player.login;
  const others = usePlayers().filter((other) => other !== player && other.login.zone === zone);
  const { data: boards = [] } = $api.useQuery(
    "get",
    "/api/zones/{zone}/leaderboards",
    { params: { path: { zone } } },
    { ...SLOW_POLL, enabled: !room && catalogue !== undefined },
  );
  const requests = room
    ? roomRequests(entry)
    : zoneRequests(
        others,
        boards.map(({ name }) => name),
      );
  const commands = (room ? entry : catalogue)?.commands ?? [];

  const rules = entry?.real_time;
  const controls = [
    ...(rules?.takes_input ? [{ value: "input", label: "Send inputs" }] : []),
    ...(rules?.entities.some(({ fields }) => fields.some(({ writable }) => writable))
      ? [{ value: "write", label: "Write an entity" }]
      : []),
  ];

  const choices = [
    ...commands.map(({ name }) => `call ${name}`),
    ...controls.map(({ value }) => value),
    ...Object.keys(requests),
    "other",
    "raw",
  ];
  const choice = choices.includes(wanted) ? wanted : (choices[0] ?? "raw");
  const command = commands.find(({ name }) => `call ${name}` === choice);
  const draftName = `${place} ${choice}`;
  const shared = { player, room, draftName };

  return (
    <div className="stack">
      <select aria-label="Request" value={choice} onChange={(event) => choose(event.target.value)}>
        <optgroup label={room ? "Commands of the room" : "Commands of the zone"}>
          {commands.map(({ name, rate }) => (
            <option key={name} value={`call ${name}`}>
              {rate ? `${name} (${rate} a second)` : name}
            </option>
          ))}
          <option value="other">Another command…</option>
        </optgroup>
        <optgroup label="Protocol">
          {controls.map(({ value, label }) => (
            <option key={value} value={value}>
              {label}
            </option>
          ))}
          {Object.entries(requests).map(([op, { label }]) => (
            <option key={op} value={op}>
              {label}
            </option>
          ))}
          <option value="raw">Raw frame</option>
        </optgroup>
      </select>
      {entry?.client_vars === false && ["set", "relay"].includes(choice) && (
        <small className="muted">This room does not have client_vars, so it will refuse.</small>
      )}
      {command && (
        <RequestForm
          key={draftName}
          {...shared}
          valueName="args"
          shape={command.args}
          action="Call"
          send={(args) => player.request("call", { room, cmd: command.name, args })}
        />
      )}
      {requests[choice] && (
        <RequestForm
          key={draftName}
          {...shared}
          valueName="fields"
          shape={requests[choice].shape}
          action="Send"
          send={(fields) => player.request(choice, { room, ...(isObject(fields) && fields) })}
        />
      )}
      {room && choice === "input" && <InputForm {...shared} {...{ room, rules }} />}
      {room && choice === "write" && <WriteForm {...shared} {...{ room, rules }} />}
      {choice === "other" && <OtherCommand {...shared} />}
      {choice === "raw" && <RawFrame {...shared} />}
    </div>
  );
});

interface FormProps {
  player: Player;
  room?: string;
  draftName: string;
}

function OtherCommand({ player, room, draftName }: FormProps) {
  const [cmd, setCmd] = useKept(player, `${draftName} name`, "");
  return (
    <RequestForm
      {...{ player, room, draftName }}
      valueName="args"
      action="Call"
      send={(args) => player.request("call", { room, cmd, args })}
    >
      <Field label="Command" name="cmd" value={cmd} onChange={(event) => setCmd(event.target.value)} />
    </RequestForm>
  );
}

function RawFrame({ player, room, draftName }: FormProps) {
  const example = room ? { op: "chat", id: 1000, room, text: "Hello" } : { op: "ping", id: 1000 };
  const [text, setText] = useKept(player, `${draftName} ${room}`, JSON.stringify(example));
  const [reply, setReply] = useKept<Reply | undefined>(player, `${draftName} reply`, undefined);

  // The form does not wait: a frame that the server cannot read gets an `error` event, and never a reply.
  function send() {
    setReply(undefined);
    void player.send(text).then(setReply);
    return Promise.resolve();
  }
  return (
    <div className="stack playground-request">
      <Form action="Send" onSubmit={send}>
        <JsonField name="frame" label="Frame, sent as it is" text={text} onText={setText} />
      </Form>
      <Outcome reply={reply} zone={player.login.zone} room={room} />
    </div>
  );
}
