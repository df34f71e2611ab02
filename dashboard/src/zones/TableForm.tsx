// One table of a zone's file as a form: such as the zone's own keys, its limits or a room.

import { FileWarning } from "lucide-react";
import { type KeyboardEvent, useState } from "react";
import { Link } from "wouter";
import type { TomlEdit, ZoneDocument } from "../api/schema";
import { useCan } from "../api/session";
import type { Offer } from "../schema/Control";
import type { SchemaField } from "../schema/fields";
import { SchemaForm } from "../schema/SchemaForm";
import { readForm, rebase, type Typed } from "../schema/typed";
import { Empty } from "../ui/Page";
import { useDraft } from "../ui/useDraft";
import { Conflict } from "./Conflict";
import { draftKey, faultsAt, partLink, usePreview, valuesAt } from "./document";
import { Saving } from "./Saving";

/** What was typed, and the file that it was typed over. */
interface Draft {
  typed: Typed;
  revision: string;
  toml: string;
  written: unknown;
}

interface Props {
  zone: ZoneDocument;
  /** To the table, from the top of the file. */
  path: string[];
  fields: SchemaField[];
  offers?: Record<string, Offer>;
}

export function NotToml({ zone }: { zone: ZoneDocument }) {
  const mend = <Link href={partLink(zone.name, ["toml"])}>Mend it as text</Link>;
  return (
    <div className="card">
      <Empty icon={FileWarning} title="The file cannot be read as TOML" action={useCan("operator") && mend} />
    </div>
  );
}

export function TableForm({ zone, path, fields, offers }: Props) {
  const isOperator = useCan("operator");
  const [stored, setDraft] = useDraft<Draft>(draftKey(zone.name, path.length > 0 ? path : ["settings"]));
  const [isReviewing, setReviewing] = useState(false);
  const draft = isOperator ? stored : undefined;
  const now = { revision: zone.revision, toml: zone.toml ?? "", written: valuesAt(zone, path) };
  const { typed = {}, ...base } = draft ?? { ...now, typed: undefined };
  const isConflict = base.revision !== zone.revision;

  const form = readForm(fields, base.written, typed, path);
  // A room that someone has removed meanwhile is put back whole.
  const isGone = now.written === undefined && base.written !== undefined && path.length > 1;
  const restore: TomlEdit[] = isGone ? [{ op: "set", path, value: base.written }] : [];
  const change = { edits: [...restore, ...form.edits] };
  const { preview } = usePreview(zone.name, base.revision, draft && !isConflict ? change : undefined);
  if (!zone.values && !draft) return <NotToml zone={zone} />;

  const hindrance = isConflict
    ? "The file has changed. Choose at the top of the page what to keep."
    : Object.keys(form.errors).length > 0
      ? "Mend the fields that are marked."
      : undefined;
  const discard = () => setDraft(undefined);
  const hold = (next: Draft) => setDraft(Object.keys(next.typed).length > 0 ? next : undefined);
  const keep = () =>
    isGone || !zone.values
      ? hold({ ...now, written: base.written, typed })
      : hold({ ...now, typed: rebase(fields, base.written, typed, now.written) });

  function onKeyDown(event: KeyboardEvent) {
    const isEnter = event.key === "Enter" && event.target instanceof HTMLInputElement;
    if (!isEnter && !(event.key === "s" && (event.ctrlKey || event.metaKey))) return;
    event.preventDefault();
    if (draft && !hindrance && !event.nativeEvent.isComposing) setReviewing(true);
  }

  const none = path.length > 0 ? "None: a relay room" : "None";
  return (
    <>
      {isConflict && !isReviewing && (
        <Conflict before={base.toml} theirs={now.toml} onKeep={keep} onDiscard={discard}>
          If you keep your changes, they are laid over this version.
        </Conflict>
      )}
      <div className="card" onKeyDown={onKeyDown}>
        <SchemaForm
          fields={fields.filter(({ kind, schema }) => isOperator || (kind !== "json" && !schema.writeOnly))}
          written={base.written}
          typed={typed}
          onChange={(typed) => hold({ ...base, typed })}
          errors={faultsAt((preview ?? zone).faults, path)}
          offers={{ extension: { values: zone.extensions, none }, ...offers }}
          disabled={() => !isOperator || !!zone.obstacle}
        />
      </div>
      {!isOperator && (
        <p className="muted">Operators can change these, and also see passwords and scripts' settings.</p>
      )}
      {draft && (
        <Saving {...{ zone, change, preview, hindrance, isReviewing, setReviewing }} onDiscard={discard} />
      )}
    </>
  );
}
