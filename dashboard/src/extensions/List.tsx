// Every extension, with its state and who uses it.

import { FileCode, FolderSync, Plus, Upload } from "lucide-react";
import { useState } from "react";
import { Link } from "wouter";
import { $api } from "../api/client";
import type { ExtensionSummary } from "../api/schema";
import { useCan } from "../api/session";
import { SearchBox } from "../ui/Controls";
import { count } from "../ui/format";
import { extensionLink } from "../ui/links";
import { Loaded } from "../ui/Loaded";
import { Menu } from "../ui/Menu";
import { Empty, Page, Section } from "../ui/Page";
import { Notice } from "../ui/Status";
import { type Column, Pager, Table } from "../ui/Table";
import { Ago } from "../ui/Time";
import { useParams } from "../ui/useParams";
import { CreateExtension } from "./dialogs";
import { useDraftedNames } from "./drafts";
import { DropArea } from "./DropArea";
import type { Picked } from "./picking";
import { useReadFolder } from "./reloading";
import { Faults, LANGUAGE_NAMES, ReadOnlyNote, StatusBadge, UnsavedBadge, zonesOf } from "./status";
import { UploadDialog } from "./UploadDialog";

const PAGE_ROWS = 50;
const NAMED_ZONES = 3;

export function List() {
  const query = $api.useQuery("get", "/api/extensions");
  const [isCreating, setCreating] = useState(false);
  const [picked, setPicked] = useState<Picked | null>(null);
  const [canCode, canOperate, readFolder] = [useCan("code"), useCan("operator"), useReadFolder()];
  const create = canCode && (
    <button className="primary" onClick={() => setCreating(true)}>
      <Plus /> New extension
    </button>
  );
  const actions = (
    <>
      {canCode && (
        <button onClick={() => setPicked({ files: [] })}>
          <Upload /> Upload
        </button>
      )}
      {create}
      <Menu
        label="More actions"
        items={[canOperate && { label: "Read the game folder now", icon: FolderSync, onSelect: readFolder }]}
      />
    </>
  );

  return (
    <DropArea
      label="Drop a script or a folder to make an extension of it"
      onDrop={canCode ? setPicked : undefined}
    >
      <Page
        title="Extensions"
        description="The scripts that give rooms their rules, in Lua or Rhai."
        actions={actions}
      >
        <Loaded query={query}>
          {({ extensions, other_faults }) => {
            const present = extensions.filter(({ status }) => status !== "deleted");
            const deleted = extensions.filter(({ status }) => status === "deleted");
            return (
              <>
                {other_faults.length > 0 && (
                  <Notice tone="error">
                    Some files in the game folder are no extension.
                    <Faults faults={other_faults} plain />
                  </Notice>
                )}
                <div className="card">
                  {present.length > 0 ? (
                    <Present extensions={present} />
                  ) : (
                    <Empty icon={FileCode} title="No extensions yet">
                      {canCode
                        ? "A new one starts as a small game that you can play at once. You can also drop a script or a folder here."
                        : "Scripts that are saved in the game folder's extensions/ show up here."}
                    </Empty>
                  )}
                </div>
                {!canCode && <ReadOnlyNote />}
                {deleted.length > 0 && (
                  <Section title="Deleted" note="Each can be brought back from its history.">
                    <Table columns={DELETED_COLUMNS} rows={deleted} rowKey={({ name }) => name} />
                  </Section>
                )}
              </>
            );
          }}
        </Loaded>
        {isCreating && <CreateExtension onClose={() => setCreating(false)} />}
        {picked && <UploadDialog picked={picked} onPick={setPicked} onClose={() => setPicked(null)} />}
      </Page>
    </DropArea>
  );
}

const nameCell = ({ name }: ExtensionSummary) => (
  <Link className="row-link" href={extensionLink(name)}>
    {name}
  </Link>
);

const savedCell = ({ saved }: ExtensionSummary) =>
  saved && (
    <span>
      <Ago time={saved.time} /> {saved.by && <span className="muted">by {saved.by}</span>}
    </span>
  );

const DELETED_COLUMNS: Column<ExtensionSummary>[] = [
  { title: "Name", cell: nameCell },
  { title: "Last saved", cell: savedCell },
];

function Present({ extensions }: { extensions: ExtensionSummary[] }) {
  const [param, setParams] = useParams();
  const drafted = useDraftedNames();
  const found = extensions.filter(({ name }) => name.toLowerCase().includes(param("q").toLowerCase()));
  const offset = Math.max(0, Number(param("offset")) || 0);

  const columns: Column<ExtensionSummary>[] = [
    {
      title: "Name",
      cell: (extension) => (
        <>
          {nameCell(extension)} {drafted.has(extension.name) && <UnsavedBadge />}
        </>
      ),
    },
    { title: "Status", cell: ({ status }) => <StatusBadge status={status} /> },
    { title: "Language", cell: ({ language }) => language && LANGUAGE_NAMES[language] },
    { title: "Zones", cell: (extension) => <Zones names={zonesOf(extension)} /> },
    { title: "Saved", cell: savedCell },
    {
      title: "Rooms",
      kind: "number",
      cell: ({ running }) => count(running.reduce((sum, { rooms }) => sum + rooms, 0)),
    },
  ];
  return (
    <>
      <div className="toolbar">
        <SearchBox
          label="Search extensions"
          value={param("q")}
          onChange={(q) => setParams({ q, offset: null })}
        />
      </div>
      {found.length > 0 ? (
        <Table columns={columns} rows={found.slice(offset, offset + PAGE_ROWS)} rowKey={({ name }) => name} />
      ) : (
        <Empty title="No extension has that in its name" />
      )}
      <Pager
        offset={offset}
        limit={PAGE_ROWS}
        total={found.length}
        onOffset={(next) => setParams({ offset: next || null })}
      />
    </>
  );
}

function Zones({ names }: { names: string[] }) {
  if (names.length === 0) return <span className="muted">Not attached</span>;
  const more = names.length - NAMED_ZONES;
  return names.slice(0, NAMED_ZONES).join(", ") + (more > 0 ? ` and ${count(more)} more` : "");
}
