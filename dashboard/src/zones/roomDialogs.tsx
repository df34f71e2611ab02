// Adding and disabling a room or a room type, and the menu of all that can be done to one.

import { Copy, PencilLine, Power, Trash2 } from "lucide-react";
import { type ComponentType, useState } from "react";
import type { TomlEdit, ZoneDocument } from "../api/schema";
import { useCan } from "../api/session";
import { FormDialog } from "../ui/Dialog";
import { type ReadField, SelectField } from "../ui/Form";
import { Menu } from "../ui/Menu";
import { useAction } from "../ui/toast";
import { commit, KINDS, type RoomKind } from "./document";
import type { Entry } from "./entries";
import { DeleteEntry, DuplicateEntry, RenameEntry, useAdd } from "./entryDialogs";
import { Review } from "./Review";
import { NameField, type ZoneDialogProps } from "./zoneDialogs";

type Props = ZoneDialogProps & { entry: Entry };

export function AddRoom({ zone, kind, onClose }: ZoneDialogProps & { kind: RoomKind }) {
  const add = useAdd(zone, { kind });
  const action = `Add ${KINDS[kind].one}`;
  function submit(value: ReadField) {
    const keys = { extension: value("extension") || undefined };
    return add(value("name"), (name) => ({ op: "set", path: [kind, name], value: keys }));
  }
  return (
    <FormDialog title={action} action={action} onClose={onClose} onSubmit={submit}>
      <NameField hint="Clients join it by this." />
      <SelectField label="Script" name="extension" hint="Without one, the server relays what clients send.">
        <option value="">None: a relay room</option>
        {zone.extensions.map((name) => (
          <option key={name} value={name}>
            {name}
          </option>
        ))}
      </SelectField>
    </FormDialog>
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
      isWritten && { label: "Duplicate", icon: Copy, onSelect: opens(DuplicateEntry) },
      isWritten && { label: "Rename", icon: PencilLine, onSelect: opens(RenameEntry) },
      entry.enabled
        ? { label: "Disable", icon: Power, onSelect: opens(DisableRoom) }
        : { label: "Enable", icon: Power, onSelect: () => enable.mutate(entry) },
      isWritten && { label: "Delete", icon: Trash2, danger: true, onSelect: opens(DeleteEntry) },
    ];
    return isOperator && <Menu label={`Actions for ${entry.name}`} items={items} />;
  }
  return {
    menu,
    dialog: open && <open.Dialog zone={zone} entry={open.entry} onClose={() => setOpen(null)} />,
  };
}
