// One entry: its value, live, and the way to change it.

import { useQuery } from "@tanstack/react-query";
import { Pencil, SearchX, Trash2 } from "lucide-react";
import { useMemo, useState } from "react";
import { Link, useLocation } from "wouter";
import { api, call, hasCode } from "../api/client";
import { paceMs, POLL_MS, queryClient } from "../api/queries";
import type { StoredEntry } from "../api/schema";
import { CodeEditor } from "../editor/CodeEditor";
import { CopyButton, Segmented } from "../ui/Controls";
import { bytes } from "../ui/format";
import { Loaded } from "../ui/Loaded";
import { Empty, Page, Section } from "../ui/Page";
import { Badge } from "../ui/Status";
import { useDraft } from "../ui/useDraft";
import { useParams } from "../ui/useParams";
import { ValueTree } from "../value/ValueTree";
import { DeleteEntry } from "./dialogs";
import { type Draft, EntryEditor } from "./EntryEditor";
import { collectionLink, crumbs, entryLink, type Place, spellName } from "./links";

export function Entry({ place, name }: { place: Place; name: string }) {
  const [, navigate] = useLocation();
  const [unsaved, setUnsaved] = useDraft<Draft>(entryLink(place, name));
  // The value as it was when editing began. It is unsaved work only once it differs.
  const [opened, setOpened] = useState<Draft>();
  const [doomedRevision, setDoomedRevision] = useState<string>();
  const params = { path: { zone: place.zone }, query: { collection: place.collection, key: name } };
  const queryKey = ["stored entry", params];
  const query = useQuery({
    queryKey,
    queryFn: ({ signal }): Promise<StoredEntry | null> =>
      call(api.GET("/api/data/{zone}/entry", { params, signal })).catch((error: Error) => {
        if (hasCode(error, "not_found")) return null;
        throw error;
      }),
    refetchInterval: ({ state }) => paceMs(POLL_MS, state.data),
  });
  const [stored, draft] = [query.data, unsaved ?? opened];

  function close() {
    setOpened(undefined);
    setUnsaved(undefined);
  }

  async function save(text: string, revision: string | undefined) {
    const saved = await call(api.PUT("/api/data/{zone}/entry", { params, body: { text, revision } })).catch(
      async (error: Error) => {
        if (hasCode(error, "conflict")) await query.refetch();
        throw error;
      },
    );
    queryClient.setQueryData(queryKey, saved);
    close();
  }

  const missing = (
    <div className="card">
      <Empty
        icon={SearchX}
        title="There is no entry with this key"
        action={
          <Link className="button" href={collectionLink(place)}>
            Go to the collection
          </Link>
        }
      >
        If a script stores one, it appears here.
      </Empty>
    </div>
  );

  return (
    <Page
      title={spellName(name)}
      crumbs={crumbs(place.zone, place.collection)}
      badges={unsaved && <Badge tone="warn">Unsaved</Badge>}
      actions={
        stored &&
        !draft && (
          <>
            <button type="button" className="danger" onClick={() => setDoomedRevision(stored.revision)}>
              <Trash2 /> Delete
            </button>
            <button
              type="button"
              className="primary"
              onClick={() => setOpened({ text: stored.text, revision: stored.revision })}
            >
              <Pencil /> Edit
            </button>
          </>
        )
      }
    >
      <Loaded query={query}>
        {(stored) => {
          if (!draft) return stored ? <Value stored={stored} /> : missing;
          const change = (text: string) => setUnsaved(text === opened?.text ? undefined : { ...draft, text });
          return <EntryEditor {...{ draft, stored }} onChange={change} onSave={save} onDiscard={close} />;
        }}
      </Loaded>
      {doomedRevision && (
        <DeleteEntry
          {...{ place, name }}
          revision={doomedRevision}
          onClose={() => setDoomedRevision(undefined)}
          onDeleted={() => navigate(collectionLink(place), { replace: true })}
        />
      )}
    </Page>
  );
}

const VIEWS = [
  { value: "", label: "Tree" },
  { value: "json", label: "JSON" },
];

function Value({ stored: { text, bytes: size } }: { stored: StoredEntry }) {
  const [param, setParams] = useParams();
  const hasParts = /^[[{]\s*[^\]}\s]/.test(text);
  const isTree = hasParts && param("view") !== "json";
  // For looking at only: parsing it here loses the difference between 1 and 1.0.
  const value = useMemo(() => (isTree ? (JSON.parse(text) as never) : null), [isTree, text]);

  return (
    <Section
      title="Value"
      note={bytes(size)}
      padded={isTree}
      controls={
        <>
          <CopyButton label="Copy as JSON" text={text} />
          {hasParts && (
            <Segmented
              label="View"
              options={VIEWS}
              value={isTree ? "" : "json"}
              onChange={(view) => setParams({ view })}
            />
          )}
        </>
      }
    >
      {isTree ? (
        <ValueTree label="Stored value" value={value} />
      ) : (
        <div className="data-flush">
          <CodeEditor label="Stored value" language="json" value={text} />
        </div>
      )}
    </Section>
  );
}
