// The forms with which a test player sends inputs, and writes to an entity that they own.

import { refuseField } from "../api/client";
import type { RealTimeRules } from "../api/schema";
import { Field, SelectField } from "../ui/Form";
import { child, isObject } from "../value/json";
import type { Player } from "./player";
import { useKept, useWatched } from "./players";
import { RequestForm } from "./RequestForm";
import type { Shape } from "./shape";

interface Props {
  player: Player;
  room: string;
  draftName: string;
  rules?: RealTimeRules | null;
}

/** Enough to overfill a queue at the default tick rate, and few enough to be sent again after a resume. */
const MOST_INPUTS = 60;

export function InputForm({ player, room, draftName, rules }: Props) {
  useWatched(player);
  const [times, setTimes] = useKept(player, `${draftName} times`, "1");
  const ack = player.seats.find(({ id }) => id === room)?.ack;
  const progress = ack === undefined ? "No input has run yet." : `Input ${ack} is the last that has run.`;

  // The server numbers them, so that raw frames and fresh resumes need no care here.
  async function send(input: unknown) {
    const length = Number(times);
    if (!Number.isInteger(length) || length < 1 || length > MOST_INPUTS) {
      refuseField("times", `Enter a whole number from 1 to ${MOST_INPUTS}.`);
    }
    const replies = await Promise.all(Array.from({ length }, () => player.request("input", { room, input })));
    return replies.find((reply) => reply?.error) ?? replies.at(-1);
  }
  return (
    <RequestForm {...{ player, room, draftName, send }} valueName="input" shape={rules?.input} action="Send">
      <Field
        label="For how many ticks"
        name="times"
        inputMode="numeric"
        hint={`${progress} An "ok" says only that one is queued: errors of on_input go to the log.`}
        value={times}
        onChange={(event) => setTimes(event.target.value)}
      />
    </RequestForm>
  );
}

/** Every field may be left out. Without any, the write is typed as JSON, to see it refused. */
function writableShape(rules: Props["rules"], kind: string): Shape | undefined {
  const fields = rules?.entities.find((declared) => declared.kind === kind)?.fields ?? [];
  const entries = fields.flatMap(({ name, writable }): [string, Shape[string]][] =>
    writable ? [[name, { ...writable, optional: true }]] : [],
  );
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

export function WriteForm({ player, room, draftName, rules }: Props) {
  useWatched(player);
  const [wanted, choose] = useKept(player, `${draftName} entity`, "");
  const entities = child(player.seats.find(({ id }) => id === room)?.view, "entities");
  const owned = Object.entries(isObject(entities) ? entities : {})
    .filter(([, entity]) => child(entity, "owner") === player.userId)
    .map(([id, entity]) => ({ id, kind: String(child(entity, "kind")) }));
  const entity =
    owned.find(({ id }) => id === wanted) ?? owned.find(({ kind }) => writableShape(rules, kind)) ?? owned[0];
  if (!entity) return <small className="muted">This player owns no entity here.</small>;

  const [shape, name] = [writableShape(rules, entity.kind), `${draftName} ${entity.kind}`];
  return (
    <RequestForm
      key={name}
      {...{ player, room, shape }}
      draftName={name}
      valueName="fields"
      action="Write"
      send={(fields) => player.request("set", { room, entities: { [entity.id]: fields ?? {} } })}
    >
      <SelectField
        label="Entity"
        name="entity"
        hint={!shape && "No field of this kind is writable, so the room will refuse."}
        value={entity.id}
        onChange={(event) => choose(event.target.value)}
      >
        {owned.map(({ id, kind }) => (
          <option key={id} value={id}>
            {kind} {id}
          </option>
        ))}
      </SelectField>
    </RequestForm>
  );
}
