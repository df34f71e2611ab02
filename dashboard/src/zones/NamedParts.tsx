// A zone's queues, leaderboards or hosts, or a room's streams: the list of them in its file, and the page of one.

import {
  Copy,
  Globe,
  type LucideIcon,
  PencilLine,
  Plus,
  Radio,
  SearchX,
  Swords,
  Trash2,
  Trophy,
} from "lucide-react";
import { type ComponentType, useState } from "react";
import { Link } from "wouter";
import type { ZoneDocument } from "../api/schema";
import { useCan } from "../api/session";
import type { Schema } from "../schema/fields";
import { spell } from "../schema/typed";
import { Dialog, FormDialog } from "../ui/Dialog";
import { Field, type ReadField, SelectField } from "../ui/Form";
import { boardLink, zoneLink } from "../ui/links";
import { Menu } from "../ui/Menu";
import { Empty, Page, Section } from "../ui/Page";
import type { Column } from "../ui/Table";
import { useDraft } from "../ui/useDraft";
import { withParams } from "../ui/useParams";
import { isObject } from "../value/json";
import { draftKey, KINDS, listOf, type PartKind, partLink, pathOf, type Place, valuesAt } from "./document";
import { entriesOf } from "./entries";
import { DeleteEntry, DuplicateEntry, type EntryDialogProps, RenameEntry, useAdd } from "./entryDialogs";
import { NamedTable } from "./NamedTable";
import { Notices } from "./Notices";
import { tableFieldsOf } from "./tableFields";
import { NotToml, TableForm } from "./TableForm";
import { NameField } from "./zoneDialogs";

interface About {
  icon: LucideIcon;
  purpose: string;
  /** The keys that the list shows. */
  shown: string[];
  liveLink?: (zone: string, name: string) => string;
}

const ABOUT: Record<PartKind, About> = {
  queues: {
    icon: Swords,
    purpose: "A queue puts players of like skill together, in a room of their own.",
    shown: ["room_type", "min_users", "teams"],
    liveLink: (zone, queue) => withParams("/matchmaking", { zone, queue }),
  },
  leaderboards: {
    icon: Trophy,
    purpose: "A board ranks the scores that scripts submit, for all time, or by the day or the week.",
    shown: ["keep", "order", "reset"],
    liveLink: boardLink,
  },
  hosts: {
    icon: Globe,
    purpose: "Scripts can make HTTP requests only to the hosts that are listed here.",
    shown: ["url", "key_env"],
  },
  streams: {
    icon: Radio,
    purpose: "Members can publish voice or video only on the streams that are listed here.",
    shown: ["reach", "max_publishers", "priority"],
  },
};

interface Props extends Place {
  zone: ZoneDocument;
  schema: Schema;
  kind: PartKind;
}

/** At the top of the file. */
export const isPartKind = (key?: string): key is PartKind =>
  key !== "streams" && Object.hasOwn(ABOUT, key ?? "");

const roomTypes = ({ zone, schema }: Props) => entriesOf(zone, schema, "room_types").map(({ name }) => name);

/** The dialog is apart from the menu, as it must outlast the row whose entry it removes. */
function useActions({ zone, kind, within }: Props) {
  const isOperator = useCan("operator");
  const [open, setOpen] = useState<{ Dialog: ComponentType<EntryDialogProps>; name: string } | null>(null);
  function menu(name: string) {
    const opens = (Dialog: ComponentType<EntryDialogProps>) => () => setOpen({ Dialog, name });
    const items = [
      { label: "Duplicate", icon: Copy, onSelect: opens(DuplicateEntry) },
      { label: "Rename", icon: PencilLine, onSelect: opens(RenameEntry) },
      { label: "Delete", icon: Trash2, danger: true, onSelect: opens(DeleteEntry) },
    ];
    return isOperator && <Menu label={`Actions for ${name}`} items={items} />;
  }
  const onClose = () => setOpen(null);
  return {
    menu,
    dialog: open && <open.Dialog zone={zone} entry={{ kind, within, name: open.name }} onClose={onClose} />,
  };
}

export function PartList(props: Props) {
  const { zone, schema, kind } = props;
  const [isAdding, setAdding] = useState(false);
  const { menu, dialog } = useActions(props);
  const isOperator = useCan("operator");
  if (!zone.values) return <NotToml zone={zone} />;

  const [{ one, title }, { icon, purpose, shown }] = [KINDS[kind], ABOUT[kind]];
  const table = valuesAt(zone, pathOf(props));
  const rows = Object.keys(isObject(table) ? table : {}).map((name) => ({ name }));
  const fields = tableFieldsOf(schema, pathOf(props, "")).filter(({ key }) => shown.includes(key));
  const columns: Column<{ name: string }>[] = [
    {
      title: "Name",
      cell: ({ name }) => (
        <Link className="row-link" href={partLink(zone.name, pathOf(props, name))}>
          {name}
        </Link>
      ),
    },
    ...fields.map((field) => ({
      title: field.label,
      cell: ({ name }: { name: string }) =>
        spell(field, valuesAt(zone, pathOf(props, name, field.key))) || (
          <span className="muted">
            {field.key === "room_type" ? name : spell(field, field.schema.default) || "None"}
          </span>
        ),
    })),
    { title: "Actions", kind: "actions", cell: ({ name }) => menu(name) },
  ];
  const add = isOperator && (
    <button onClick={() => setAdding(true)}>
      <Plus /> Add {one}
    </button>
  );
  return (
    <>
      <Section title={title} controls={add}>
        {rows.length > 0 ? (
          <NamedTable noun={`${one}s`} columns={columns} rows={rows} />
        ) : (
          <Empty icon={icon} title={`No ${one}s`}>
            {purpose}
          </Empty>
        )}
      </Section>
      {isAdding && <AddPart {...props} onClose={() => setAdding(false)} />}
      {dialog}
    </>
  );
}

function AddPart({ onClose, ...props }: Props & { onClose: () => void }) {
  const { zone, kind } = props;
  const add = useAdd(zone, props);
  const action = `Add ${KINDS[kind].one}`;
  function submit(value: ReadField) {
    const keys = { room_type: value("room_type") || undefined, url: value("url").trim() || undefined };
    return add(value("name"), (name) => ({ op: "set", path: pathOf(props, name), value: keys }));
  }
  if (kind === "queues" && roomTypes(props).length === 0) {
    const toRooms = (
      <Link className="button primary" href={`${zoneLink(zone.name)}/rooms`}>
        Go to Rooms
      </Link>
    );
    return (
      <Dialog title={action} onClose={onClose}>
        <Empty title="Add a room type first" action={toRooms}>
          Each match of a queue gets a new room of a type, and this zone has no types yet.
        </Empty>
      </Dialog>
    );
  }
  return (
    <FormDialog title={action} action={action} onClose={onClose} onSubmit={submit}>
      <NameField />
      {kind === "queues" && (
        <SelectField
          label="Room type"
          name="room_type"
          required
          hint="Each match gets a new room of it. Types are made under Rooms."
        >
          {roomTypes(props).map((name) => (
            <option key={name} value={name}>
              {name}
            </option>
          ))}
        </SelectField>
      )}
      {kind === "hosts" && (
        <Field label="Address" name="url" hint="Such as https://api.example.com, with no path." />
      )}
    </FormDialog>
  );
}

export function PartEditor({ name, ...props }: Props & { name: string }) {
  const { zone, schema, kind } = props;
  const path = pathOf(props, name);
  const [draft] = useDraft(draftKey(zone.name, path));
  const { menu, dialog } = useActions(props);
  const isWritten = valuesAt(zone, path) !== undefined;
  const live = ABOUT[kind].liveLink?.(zone.name, name);

  const crumbs = [
    { label: "Zones", href: "/zones" },
    { label: zone.name, href: zoneLink(zone.name) },
    { label: props.within?.at(-1) ?? KINDS[kind].title, href: partLink(zone.name, listOf(props)) },
  ];
  const actions = isWritten && (
    <>
      {live && (
        <Link className="button" href={live}>
          Watch live
        </Link>
      )}
      {menu(name)}
    </>
  );
  return (
    <Page {...{ title: name, crumbs, actions }} description={props.within && "A media stream of that room."}>
      <Notices zone={zone} part={path} />
      {isWritten || draft || !zone.values ? (
        <TableForm
          {...{ zone, path }}
          fields={tableFieldsOf(schema, path)}
          offers={{ room_type: { values: roomTypes(props), none: "The one with the queue’s name" } }}
        />
      ) : (
        <div className="card">
          <Empty icon={SearchX} title={`The zone has no such ${KINDS[kind].one}`} />
        </div>
      )}
      {dialog}
    </Page>
  );
}
