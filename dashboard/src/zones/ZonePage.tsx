// One zone: its heading and tabs, or one named part of it, such as a room.

import { Compass, Copy, Gamepad2, Power, Trash2, Wrench } from "lucide-react";
import { type ComponentType, useState } from "react";
import { Link } from "wouter";
import { $api, hasCode } from "../api/client";
import type { ZoneDocument } from "../api/schema";
import { useCan } from "../api/session";
import type { Schema } from "../schema/fields";
import { zoneLink } from "../ui/links";
import { Loading, Restricted, useLastError } from "../ui/Loaded";
import { Menu } from "../ui/Menu";
import { Empty, Page, Tabs } from "../ui/Page";
import { withParams } from "../ui/useParams";
import { forZone, partLink, useZoneSchema } from "./document";
import { isPartKind, PartEditor, PartList } from "./NamedParts";
import { Gone, Notices } from "./Notices";
import { Roles } from "./Roles";
import { RoomEditor } from "./RoomEditor";
import { RoomTables } from "./RoomTables";
import { State } from "./State";
import { Summary } from "./Summary";
import { tableFieldsOf } from "./tableFields";
import { TableForm } from "./TableForm";
import { TomlTab } from "./TomlTab";
import { DeleteZone, DisableZone, DuplicateZone, Maintenance, type ZoneDialogProps } from "./zoneDialogs";

const CRUMBS = [{ label: "Zones", href: "/zones" }];
/** These have controls of their own. */
const NOT_IN_THE_FORM = ["enabled", "maintenance"];

interface Props {
  name: string;
  tab?: string;
  entry?: string;
  /** Of the room that `entry` names. */
  stream?: string;
}

export function ZonePage({ name, tab, entry, stream }: Props) {
  // Structural sharing would lose a room that is called `__proto__`.
  const query = $api.useQuery("get", "/api/zone-files/{zone}", forZone(name), { structuralSharing: false });
  const schema = useZoneSchema();
  const error = useLastError(query);
  const zone = query.data;

  if (hasCode(error, "not_found")) {
    return (
      <Page title={name} crumbs={CRUMBS}>
        <Gone name={name} lastText={zone?.toml} />
      </Page>
    );
  }
  if (!zone || !schema) {
    return (
      <Page title={name} crumbs={CRUMBS}>
        {error ? <Empty title={error.message} /> : <Loading />}
      </Page>
    );
  }
  if (entry !== undefined && (tab === "rooms" || tab === "room_types")) {
    if (stream !== undefined) {
      const key = `${tab}/${entry}/${stream}`;
      return (
        <PartEditor key={key} {...{ zone, schema }} kind="streams" within={[tab, entry]} name={stream} />
      );
    }
    return <RoomEditor key={`${tab}/${entry}`} zone={zone} kind={tab} name={entry} schema={schema} />;
  }
  if (entry !== undefined && isPartKind(tab)) {
    return <PartEditor key={`${tab}/${entry}`} zone={zone} kind={tab} name={entry} schema={schema} />;
  }
  return <ZoneTabs zone={zone} schema={schema} tab={tab} role={entry} />;
}

interface TabsProps {
  zone: ZoneDocument;
  schema: Schema;
  tab?: string;
  role?: string;
}

function ZoneTabs({ zone, schema, tab = "", role = "guest" }: TabsProps) {
  const isOperator = useCan("operator");
  const [open, setOpen] = useState<{ Dialog: ComponentType<ZoneDialogProps> } | null>(null);
  const fields = tableFieldsOf(schema, []).filter(({ key }) => !NOT_IN_THE_FORM.includes(key));
  const own = fields.filter(({ kind }) => kind !== "table" && kind !== "tables");
  const tables = fields.filter(({ key, kind }) => kind === "table" || isPartKind(key));
  function tableBody(key: string) {
    if (key === "roles") return <Roles {...{ zone, schema, role }} />;
    if (isPartKind(key)) return <PartList key={key} {...{ zone, schema }} kind={key} />;
    return <TableForm key={key} zone={zone} path={[key]} fields={tableFieldsOf(schema, [key])} />;
  }
  const toml = (
    <Restricted to="operator">
      <TomlTab zone={zone} />
    </Restricted>
  );
  const tabs = [
    { key: "", label: "Summary", body: <Summary zone={zone} schema={schema} /> },
    { key: "rooms", label: "Rooms", body: <RoomTables zone={zone} schema={schema} /> },
    { key: "settings", label: "Settings", body: <TableForm key="" zone={zone} path={[]} fields={own} /> },
    ...tables.map(({ key, label }) => ({ key, label, body: tableBody(key) })),
    { key: "toml", label: "TOML", body: toml },
  ];

  const isUp = zone.state === "running" || zone.state === "maintenance";
  const opens = (Dialog: ComponentType<ZoneDialogProps>) => () => setOpen({ Dialog });
  const actions = isOperator && (
    <>
      {isUp && (
        <Link className="button" href={withParams("/playground", { zone: zone.name })}>
          <Gamepad2 /> Try it
        </Link>
      )}
      {zone.state === "running" && (
        <button onClick={opens(Maintenance)}>
          <Wrench /> Maintenance
        </button>
      )}
      <Menu
        label={`Actions for ${zone.name}`}
        items={[
          { label: "Duplicate", icon: Copy, onSelect: opens(DuplicateZone) },
          isUp && { label: "Disable", icon: Power, onSelect: opens(DisableZone) },
          { label: "Delete", icon: Trash2, danger: true, onSelect: opens(DeleteZone) },
        ]}
      />
    </>
  );

  const shown = tabs.filter(({ key }) => isOperator || key !== "toml");
  const link = (key: string) => (key ? partLink(zone.name, [key]) : zoneLink(zone.name));
  return (
    <Page title={zone.name} crumbs={CRUMBS} badges={<State zone={zone} />} actions={actions}>
      <Tabs tabs={shown.map(({ key, label }) => ({ label, href: link(key), current: key === tab }))} />
      <Notices zone={zone} part={tab === "roles" ? [tab, role] : [tab]} onEditMessage={opens(Maintenance)} />
      {tabs.find(({ key }) => key === tab)?.body ?? <Empty icon={Compass} title="A zone has no such page" />}
      {open && <open.Dialog zone={zone} onClose={() => setOpen(null)} />}
    </Page>
  );
}
