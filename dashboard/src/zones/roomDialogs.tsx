// Adding, copying, renaming, disabling and deleting a room or a room type.

import { Copy, PencilLine, Power, Trash2 } from "lucide-react";
import { type ComponentType, useState } from "react";
import { useLocation } from "wouter";
import { ApiError } from "../api/client";
import type { TomlEdit, ZoneDocument } from "../api/schema";
import { useCan } from "../api/session";
import { Dialog, FormDialog } from "../ui/Dialog";
import { Form, SelectField } from "../ui/Form";
import { Menu } from "../ui/Menu";
import { toast, useAction } from "../ui/toast";
import { setDraft, useDraft } from "../ui/useDraft";
import { commit, draftKey, KINDS, partLink, type RoomKind, valuesAt } from "./document";
import type { Entry } from "./entries";
import { Review } from "./Review";
import { NameField, type ZoneDialogProps } from "./zoneDialogs";

type Props = ZoneDialogProps & { entry: Entry };

function freeName(zone: ZoneDocument, kind: RoomKind, typed: string): string {
  const name = typed.trim().normalize();
  if (valuesAt(zone, [kind, name]) === undefined) return name;
  throw new ApiError({
    code: "conflict",
    field: "name",
    message: `There is a ${KINDS[kind].one} of that name.`,
  });
}

/** Saves an edit that makes a new entry, which disturbs nobody, and opens that entry. */
function useAdd(zone: ZoneDocument, kind: RoomKind) {
  const [, navigate] = useLocation();
  return async (typed: string, edit: (name: string) => TomlEdit) => {
    const name = freeName(zone, kind, typed);
    await commit(zone.name, zone.revision, { edits: [edit(name)] }).catch((error: ApiError) => {
      const fault = error.faults.find(({ field }) => field === `${kind}.${name}`);
      throw fault
        ? new ApiError({ code: error.code, field: "name", message: fault.cause.replace(/^`.*?`: /, "") })
        : error;
    });
    toast(`Added the ${KINDS[kind].one} ${name}.`);
    navigate(partLink(zone.name, [kind, name]));
  };
}

export function AddRoom({ zone, kind, onClose }: ZoneDialogProps & { kind: RoomKind }) {
  const add = useAdd(zone, kind);
  const action = `Add ${KINDS[kind].one}`;
  function submit(value: (field: string) => string) {
    const keys = { extension: value("extension") || undefined };
    return add(value("name"), (name) => ({ op: "set", path: [kind, name], value: keys }));
  }
  return (
    <FormDialog title={action} action={action} onClose={onClose} onSubmit={submit}>
      <NameField hint="Clients join it by this." />
      <SelectField label="Script" name="extension" hint="Without one, the server relays what clients send.">
        <option value="">None: a relay room</option>
        {zone.extensions.map((name) => (
          <option key={name}>{name}</option>
        ))}
      </SelectField>
    </FormDialog>
  );
}

function DuplicateRoom({ zone, entry: { kind, name }, onClose }: Props) {
  const add = useAdd(zone, kind);
  const submit = (value: (field: string) => string) =>
    add(value("name"), (to) => ({ op: "copy", path: [kind, name], to }));
  return (
    <FormDialog title={`Duplicate ${name}`} action="Duplicate" onClose={onClose} onSubmit={submit}>
      <NameField defaultValue={`${name}-copy`} />
    </FormDialog>
  );
}

function RenameRoom({ zone, entry: { kind, name }, onClose }: Props) {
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
          <NameField defaultValue={name} hint="Clients will have to join by the new name." />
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

function DisableRoom({ entry: { kind, name, isAutomatic }, ...props }: Props) {
  const edits: TomlEdit[] = [{ op: "set", path: [kind, name, "enabled"], value: false }];
  // Or else it would come back as a relay room.
  if (isAutomatic) edits.push({ op: "set", path: [kind, name, "extension"], value: name });
  return (
    <Review
      {...props}
      change={{ edits }}
      title={`Disable ${name}?`}
      action="Disable"
      done={`Disabled ${name}.`}
    />
  );
}

function DeleteRoom({ entry: { kind, name }, ...props }: Props) {
  const [, navigate] = useLocation();
  function leave() {
    setDraft(draftKey(props.zone.name, [kind, name]), undefined);
    navigate(partLink(props.zone.name, ["rooms"]));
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

/** The dialog is apart from the menu, as it must outlast the row whose entry it removes. */
export function useRoomActions(zone: ZoneDocument) {
  const isOperator = useCan("operator");
  const [open, setOpen] = useState<{ Dialog: ComponentType<Props>; entry: Entry } | null>(null);
  const enable = useAction(
    ({ kind, name }: Entry) =>
      commit(zone.name, zone.revision, { edits: [{ op: "remove", path: [kind, name, "enabled"] }] }),
    "Enabled.",
  );
  function menu(entry: Entry) {
    const opens = (Dialog: ComponentType<Props>) => () => setOpen({ Dialog, entry });
    const isWritten = !entry.isAutomatic;
    const items = [
      isWritten && { label: "Duplicate", icon: Copy, onSelect: opens(DuplicateRoom) },
      isWritten && { label: "Rename", icon: PencilLine, onSelect: opens(RenameRoom) },
      entry.enabled
        ? { label: "Disable", icon: Power, onSelect: opens(DisableRoom) }
        : { label: "Enable", icon: Power, onSelect: () => enable.mutate(entry) },
      isWritten && { label: "Delete", icon: Trash2, danger: true, onSelect: opens(DeleteRoom) },
    ];
    return isOperator && <Menu label={`Actions for ${entry.name}`} items={items} />;
  }
  return {
    menu,
    dialog: open && <open.Dialog zone={zone} entry={open.entry} onClose={() => setOpen(null)} />,
  };
}
