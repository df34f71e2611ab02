// Adding, copying, renaming and deleting a named table of a zone's file, such as a room or a queue.

import { useState } from "react";
import { useLocation } from "wouter";
import { ApiError } from "../api/client";
import type { TomlEdit, ZoneDocument } from "../api/schema";
import { Dialog, FormDialog } from "../ui/Dialog";
import { Form } from "../ui/Form";
import { toast } from "../ui/toast";
import { setDraft, useDraft } from "../ui/useDraft";
import { commit, draftKey, type EntryKind, faultsAt, KINDS, partLink, valuesAt } from "./document";
import { Review } from "./Review";
import { NameField, type ZoneDialogProps } from "./zoneDialogs";

export type EntryDialogProps = ZoneDialogProps & { entry: { kind: EntryKind; name: string } };

function freeName(zone: ZoneDocument, kind: EntryKind, typed: string): string {
  const name = typed.trim().normalize();
  if (valuesAt(zone, [kind, name]) === undefined) return name;
  throw new ApiError({
    code: "conflict",
    field: "name",
    message: `There is a ${KINDS[kind].one} of that name.`,
  });
}

/** Saves an edit that makes a new entry, which disturbs nobody, and opens that entry. */
export function useAdd(zone: ZoneDocument, kind: EntryKind) {
  const [, navigate] = useLocation();
  return async (typed: string, edit: (name: string) => TomlEdit) => {
    const name = freeName(zone, kind, typed);
    await commit(zone.name, zone.revision, { edits: [edit(name)] }).catch((error: ApiError) => {
      const own = error.faults.find(({ field }) => field === `${kind}.${name}`);
      const [field, message] = own
        ? ["name", own.cause.replace(/^`.*?`: /, "")]
        : (Object.entries(faultsAt(error.faults, [kind, name]))[0] ?? []);
      throw message ? new ApiError({ code: error.code, field, message }) : error;
    });
    toast(`Added the ${KINDS[kind].one} ${name}.`);
    navigate(partLink(zone.name, [kind, name]));
  };
}

export function DuplicateEntry({ zone, entry: { kind, name }, onClose }: EntryDialogProps) {
  const add = useAdd(zone, kind);
  const submit = (value: (field: string) => string) =>
    add(value("name"), (to) => ({ op: "copy", path: [kind, name], to }));
  return (
    <FormDialog title={`Duplicate ${name}`} action="Duplicate" onClose={onClose} onSubmit={submit}>
      <NameField defaultValue={`${name}-copy`} />
    </FormDialog>
  );
}

export function RenameEntry({ zone, entry: { kind, name }, onClose }: EntryDialogProps) {
  const [, navigate] = useLocation();
  const [to, setTo] = useState<string>();
  const [draft, setOwnDraft] = useDraft(draftKey(zone.name, [kind, name]));
  if (to === undefined) {
    return (
      <Dialog title={`Rename ${name}`} onClose={onClose}>
        <Form
          action="Review"
          onCancel={onClose}
          onSubmit={(value) => Promise.resolve(setTo(freeName(zone, kind, value("name"))))}
        >
          <NameField defaultValue={name} hint={KINDS[kind].renaming} />
        </Form>
      </Dialog>
    );
  }
  const follow = () => {
    setOwnDraft(undefined);
    setDraft(draftKey(zone.name, [kind, to]), draft);
    navigate(partLink(zone.name, [kind, to]));
  };
  return (
    <Review
      {...{ zone, onClose }}
      change={{ edits: [{ op: "rename", path: [kind, name], to }] }}
      title={`Rename ${name} to ${to}?`}
      action="Rename"
      done={`Renamed ${name} to ${to}.`}
      onSaved={follow}
    />
  );
}

export function DeleteEntry({ entry: { kind, name }, ...props }: EntryDialogProps) {
  const [, navigate] = useLocation();
  function leave() {
    setDraft(draftKey(props.zone.name, [kind, name]), undefined);
    navigate(partLink(props.zone.name, [KINDS[kind].tab]));
  }
  return (
    <Review
      {...props}
      change={{ edits: [{ op: "remove", path: [kind, name] }] }}
      title={`Delete the ${KINDS[kind].one} ${name}?`}
      action="Delete"
      done={`Deleted ${name}.`}
      danger
      onSaved={leave}
    />
  );
}
