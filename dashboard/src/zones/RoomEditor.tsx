// The page of one room or room type in a zone's file.

import { SearchX } from "lucide-react";
import { Link } from "wouter";
import type { ZoneDocument } from "../api/schema";
import { useCan } from "../api/session";
import type { Schema } from "../schema/fields";
import { plural } from "../ui/format";
import { extensionLink, zoneLink } from "../ui/links";
import { Empty, Page } from "../ui/Page";
import { Notice } from "../ui/Status";
import { useAction } from "../ui/toast";
import { useDraft } from "../ui/useDraft";
import { withParams } from "../ui/useParams";
import { commit, draftKey, KINDS, partLink, type RoomKind } from "./document";
import { entriesOf } from "./entries";
import { PartList } from "./NamedParts";
import { Notices } from "./Notices";
import { useRoomActions } from "./roomDialogs";
import { EntryBadges } from "./RoomTables";
import { tableFieldsOf } from "./tableFields";
import { TableForm } from "./TableForm";

interface Props {
  zone: ZoneDocument;
  schema: Schema;
  kind: RoomKind;
  name: string;
}

export function RoomEditor({ zone, schema, kind, name }: Props) {
  const path = [kind, name];
  const isOperator = useCan("operator");
  const entry = entriesOf(zone, schema, kind).find((entry) => entry.name === name);
  const [draft] = useDraft(draftKey(zone.name, path));
  const { menu, dialog } = useRoomActions(zone);
  const declare = useAction(() =>
    commit(zone.name, zone.revision, { edits: [{ op: "set", path, value: { extension: name } }] }),
  );

  const crumbs = [
    { label: "Zones", href: "/zones" },
    { label: zone.name, href: zoneLink(zone.name) },
    { label: KINDS[kind].title, href: partLink(zone.name, ["rooms"]) },
  ];
  const use = entry && (kind === "rooms" ? "" : ` in ${plural(entry.rooms, "open room")}`);
  const actions = entry && (
    <>
      {entry.extension && (
        <Link className="button" href={extensionLink(entry.extension)}>
          Open script
        </Link>
      )}
      <Link className="button" href={withParams("/rooms", { zone: zone.name, q: name })}>
        Watch live
      </Link>
      {menu(entry)}
    </>
  );
  return (
    <Page
      {...{ title: name, crumbs, actions }}
      badges={entry && <EntryBadges entry={entry} />}
      description={entry && `A ${KINDS[kind].one}, with ${plural(entry.users, "player")}${use} now.`}
    >
      <Notices zone={zone} part={path} />
      {entry?.isAutomatic && !draft ? (
        <Notice
          tone="info"
          action={isOperator && <button onClick={() => declare.mutate()}>Add it to the file</button>}
        >
          This type comes from <code>auto_types</code>, and has the default keys. To change them, add it to
          the file.
        </Notice>
      ) : entry || draft || !zone.values ? (
        <>
          <TableForm
            zone={zone}
            path={path}
            fields={tableFieldsOf(schema, path).filter(({ key }) => key !== "streams")}
          />
          {entry && !entry.isAutomatic && <PartList {...{ zone, schema }} kind="streams" within={path} />}
        </>
      ) : (
        <div className="card">
          <Empty icon={SearchX} title={`The zone has no such ${KINDS[kind].one}`} />
        </div>
      )}
      {dialog}
    </Page>
  );
}
