// Adding, copying, renaming and deleting a named table of a zone's file, such as a room or a queue.

import { useState } from "react";
import { useLocation } from "wouter";
import { ApiError, refuseField } from "../api/client";
import type { TomlEdit, ZoneDocument } from "../api/schema";
import { Dialog, FormDialog } from "../ui/Dialog";
import { Form, type ReadField } from "../ui/Form";
import { toast } from "../ui/toast";
import { setDraft, useDraft } from "../ui/useDraft";
import {
  commit,
  draftKey,
  faultsAt,
  KINDS,
  listOf,
  partLink,
  pathOf,
  type Place,
  valuesAt,
} from "./document";
import { Review } from "./Review";
import { NameField, type ZoneDialogProps } from "./zoneDialogs";

export type EntryDialogProps = ZoneDialogProps & { entry: Place & { name: string } };

function freeName(zone: ZoneDocument, place: Place, typed: string): string {
  const name = typed.trim().normalize();
  if (valuesAt(zone, pathOf(place, name)) === undefined) return name;
  refuseField("name", `There is a ${KINDS[place.kind].one} of that name.`);
}

/** Saves an edit that makes a new entry, which disturbs nobody, and opens that entry. */
export function useAdd(zone: ZoneDocument, place: Place) {
  const [, navigate] = useLocation();
  return async (typed: string, edit: (name: string) => TomlEdit) => {
    const name = freeName(zone, place, typed);
    await commit(zone.name, zone.revision, { edits: [edit(name)] }).catch((error: ApiError) => {
      const own = error.faults.find(({ field }) => field === pathOf(place, name).join("."));
      const [field, message] = own
        ? ["name", own.cause.replace(/^`.*?`: /, "")]
        : (Object.entries(faultsAt(error.faults, pathOf(place, name)))[0] ?? []);
      throw message ? new ApiError({ code: error.code, field, message }) : error;
    });
    toast(`Added the ${KINDS[place.kind].one} ${name}.`);
    navigate(partLink(zone.name, pathOf(place, name)));
  };
}

export function DuplicateEntry({ zone, entry: { name, ...place }, onClose }: EntryDialogProps) {
  const add = useAdd(zone, place);
  const submit = (value: ReadField) =>
    add(value("name"), (to) => ({ op: "copy", path: pathOf(place, name), to }));
  return (
    <FormDialog title={`Duplicate ${name}`} action="Duplicate" onClose={onClose} onSubmit={submit}>
      <NameField defaultValue={`${name}-copy`} />
    </FormDialog>
  );
}

export function RenameEntry({ zone, entry: { name, ...place }, onClose }: EntryDialogProps) {
  const [, navigate] = useLocation();
  const [to, setTo] = useState<string>();
  const [draft, setOwnDraft] = useDraft(draftKey(zone.name, pathOf(place, name)));
  if (to === undefined) {
    return (
      <Dialog title={`Rename ${name}`} onClose={onClose}>
        <Form
          action="Review"
          onCancel={onClose}
          onSubmit={(value) => Promise.resolve(setTo(freeName(zone, place, value("name"))))}
        >
          <NameField defaultValue={name} hint={KINDS[place.kind].renaming} />
        </Form>
      </Dialog>
    );
  }
  const follow = () => {
    setOwnDraft(undefined);
    setDraft(draftKey(zone.name, pathOf(place, to)), draft);
    navigate(partLink(zone.name, pathOf(place, to)));
  };
  return (
    <Review
      {...{ zone, onClose }}
      change={{ edits: [{ op: "rename", path: pathOf(place, name), to }] }}
      title={`Rename ${name} to ${to}?`}
      action="Rename"
      done={`Renamed ${name} to ${to}.`}
      onSaved={follow}
    />
  );
}

export function DeleteEntry({ entry: { name, ...place }, ...props }: EntryDialogProps) {
  const [, navigate] = useLocation();
  function leave() {
    setDraft(draftKey(props.zone.name, pathOf(place, name)), undefined);
    navigate(partLink(props.zone.name, listOf(place)));
  }
  return (
    <Review
      {...props}
      change={{ edits: [{ op: "remove", path: pathOf(place, name) }] }}
      title={`Delete the ${KINDS[place.kind].one} ${name}?`}
      action="Delete"
      done={`Deleted ${name}.`}
      danger
      onSaved={leave}
    />
  );
}
