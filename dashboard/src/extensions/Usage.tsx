// Where an extension is attached, which rooms run which version, and what it answers to.

import { Link } from "wouter";
import type { ExtensionDetail, ExtensionUse, ExtensionUseKind, RunningVersion } from "../api/schema";
import { useCan } from "../api/session";
import { count, plural } from "../ui/format";
import { extensionLink, zoneLink } from "../ui/links";
import { Empty, Section } from "../ui/Page";
import { Badge, Facts } from "../ui/Status";
import { type Column, Table } from "../ui/Table";
import { withParams } from "../ui/useParams";
import { RealTime } from "./RealTime";
import { useReloadZone } from "./reloading";

const KINDS: Record<ExtensionUseKind, string> = {
  zone_script: "The zone's own script",
  room: "Room",
  room_type: "Room type",
  auto_type: "Room type, by auto_types",
};

const USE_COLUMNS: Column<ExtensionUse>[] = [
  { title: "Zone", cell: ({ zone }) => <Link href={zoneLink(zone)}>{zone}</Link> },
  { title: "As", cell: ({ kind }) => KINDS[kind] },
  { title: "Name", cell: ({ name }) => name },
  { title: "Reloads", cell: ({ manual_reload }) => (manual_reload ? "When told to" : "At each save") },
];

export function Usage({ extension }: { extension: ExtensionDetail }) {
  const { uses, handlers, commands, version, real_time } = extension;
  return (
    <>
      <Section title="Running now">
        <Running extension={extension} />
      </Section>
      <Section title="Attached to">
        {uses.length === 0 ? (
          <Empty title="No zone uses it">Once it is attached to a zone, players can join its rooms.</Empty>
        ) : (
          <Table
            columns={USE_COLUMNS}
            rows={uses}
            rowKey={({ zone, kind, name }) => `${zone}/${kind}/${name}`}
          />
        )}
      </Section>
      {version !== null && (
        <Section title="What it defines" padded>
          <Facts facts={{ Commands: <Names names={commands} />, Handlers: <Names names={handlers} /> }} />
        </Section>
      )}
      {real_time && <RealTime rules={real_time} />}
    </>
  );
}

function Running({ extension: { name, version: newest, running } }: { extension: ExtensionDetail }) {
  const [canOperate, reloadZone] = [useCan("operator"), useReloadZone()];
  const columns: Column<RunningVersion>[] = [
    {
      title: "Version",
      cell: ({ version }) => (
        <>
          <Link className="mono" href={withParams(`${extensionLink(name)}/history`, { version })}>
            {version}
          </Link>{" "}
          {version === newest ? <Badge tone="good">Newest</Badge> : <Badge tone="warn">Outdated</Badge>}
        </>
      ),
    },
    { title: "Zone", cell: ({ zone }) => zone },
    {
      title: "In",
      cell: ({ version, zone, rooms, zone_script }) => (
        <span className="row">
          {rooms > 0 && (
            <Link href={withParams("/rooms", { zone, extension: name, version })}>
              {plural(rooms, "room")}
            </Link>
          )}
          {zone_script && <Link href={`${zoneLink(zone)}/script`}>the zone&apos;s script</Link>}
        </span>
      ),
    },
    { title: "Players", kind: "number", cell: ({ users }) => count(users) },
    {
      title: "Actions",
      kind: "actions",
      cell: ({ version, zone }) =>
        canOperate &&
        newest !== null &&
        version !== newest && (
          <button className="small" onClick={() => reloadZone(zone)}>
            Reload zone
          </button>
        ),
    },
  ];
  if (running.length === 0) return <Empty title="No room runs it now" />;
  return <Table columns={columns} rows={running} rowKey={({ zone, version }) => `${zone}/${version}`} />;
}

function Names({ names }: { names: string[] }) {
  if (names.length === 0) return <span className="muted">None</span>;
  return (
    <span className="row">
      {names.map((name) => (
        <code key={name}>{name}</code>
      ))}
    </span>
  );
}
