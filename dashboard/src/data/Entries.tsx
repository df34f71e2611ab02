// One collection's entries, a page at a time.

import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { Database, Plus, SearchX, Trash2 } from "lucide-react";
import { useState } from "react";
import { Link, useLocation } from "wouter";
import { api, call } from "../api/client";
import { paceMs, POLL_MS } from "../api/queries";
import type { StoredEntries, StoredEntrySummary } from "../api/schema";
import { SearchBox } from "../ui/Controls";
import { bytes, plural } from "../ui/format";
import { Loaded } from "../ui/Loaded";
import { Menu } from "../ui/Menu";
import { Empty, Page } from "../ui/Page";
import { type Column, Table, Turn } from "../ui/Table";
import { useParams } from "../ui/useParams";
import { DeleteCollection } from "./dialogs";
import { crumbs, entryLink, newEntryLink, type Place, spellName, storeLink } from "./links";
import { usePaging } from "./usePaging";

const PAGE_ENTRIES = 50;
/** Each may cost the server 200 ms. */
const MAX_REQUESTS_PER_PAGE = 25;

interface Search extends Place {
  prefix: string;
  text: string;
  after: string | undefined;
}

type Found = StoredEntries & { isGrowing?: boolean };

export function Entries({ place }: { place: Place }) {
  const [param, setParams] = useParams();
  const [, navigate] = useLocation();
  const { after, turns } = usePaging();
  const [isDeleting, setDeleting] = useState(false);
  const search = { ...place, prefix: param("prefix"), text: param("q"), after };
  const entries = useQuery({
    queryKey: ["stored entries", search],
    queryFn({ client, queryKey, signal }) {
      const isFirst = client.getQueryData(queryKey) === undefined;
      return readPage(search, signal, (part) => isFirst && client.setQueryData(queryKey, part));
    },
    placeholderData: keepPreviousData,
    refetchInterval: ({ state }) => paceMs(POLL_MS, state.data),
    refetchOnWindowFocus: false,
  });
  const isWhole = !search.prefix && !search.text && after === undefined;

  const columns: Column<StoredEntrySummary>[] = [
    {
      title: "Key",
      cell: ({ key }) => (
        <Link className="row-link" href={entryLink(place, key)}>
          {spellName(key)}
        </Link>
      ),
    },
    { title: "Value", cell: ({ preview }) => <span className="mono muted data-preview">{preview}</span> },
    { title: "Size", kind: "number", cell: (entry) => bytes(entry.bytes) },
  ];

  function nothing({ next, scanned }: StoredEntries) {
    if (next !== null)
      return <Empty icon={SearchX} title={`No match in ${plural(scanned, "entry", "entries")} so far`} />;
    if (!isWhole)
      return <Empty icon={SearchX} title={after === undefined ? "No entry matches" : "No more entries"} />;
    return (
      <Empty icon={Database} title="This collection is empty">
        It is listed again once it has an entry.
      </Empty>
    );
  }

  return (
    <Page
      title={spellName(place.collection)}
      crumbs={crumbs(place.zone)}
      actions={
        <>
          <Link className="button primary" href={newEntryLink(place.zone, place.collection)}>
            <Plus /> New entry
          </Link>
          <Menu
            label="Actions for this collection"
            items={[
              { label: "Delete collection", icon: Trash2, danger: true, onSelect: () => setDeleting(true) },
            ]}
          />
        </>
      }
    >
      <div className="card data-entries" aria-busy={entries.isPlaceholderData}>
        <div className="toolbar">
          <SearchBox
            label="Key starts with"
            value={search.prefix}
            onChange={(prefix) => setParams({ prefix, after: null })}
          />
          <SearchBox
            label="Search keys and values"
            value={search.text}
            onChange={(q) => setParams({ q, after: null })}
          />
        </div>
        <Loaded query={entries}>
          {(page) => (
            <>
              {page.items.length > 0 ? (
                <Table columns={columns} rows={page.items} rowKey={(entry) => entry.key} />
              ) : (
                nothing(page)
              )}
              <Turn
                {...turns(
                  page.next,
                  search.text && page.items.length < PAGE_ENTRIES ? "Search further" : "Next",
                )}
              >
                {page.isGrowing && "Searching… "}
                {search.text &&
                  `${plural(page.items.length, "match", "matches")} in ${plural(page.scanned, "entry", "entries")}`}
              </Turn>
            </>
          )}
        </Loaded>
      </div>
      {isDeleting && (
        <DeleteCollection
          place={place}
          onClose={() => setDeleting(false)}
          onDeleted={() => navigate(storeLink(place.zone))}
        />
      )}
    </Page>
  );
}

/** Goes on where the server ran out of time, for a number of turns, and shows what it has so far. */
async function readPage(
  { zone, after, ...search }: Search,
  signal: AbortSignal,
  show: (part: Found) => unknown,
) {
  let page: Found = { items: [], next: after ?? null, scanned: 0, cpu_ms: 0 };
  for (let requests = 1; ; requests++) {
    const query = { ...search, after: page.next ?? undefined, limit: PAGE_ENTRIES - page.items.length };
    const part = await call(
      api.GET("/api/data/{zone}/entries", { params: { path: { zone }, query }, signal }),
    );
    page = {
      items: [...page.items, ...part.items],
      next: part.next,
      scanned: page.scanned + part.scanned,
      cpu_ms: page.cpu_ms + part.cpu_ms,
    };
    if (page.next === null || page.items.length === PAGE_ENTRIES || requests === MAX_REQUESTS_PER_PAGE)
      return page;
    show({ ...page, isGrowing: true });
  }
}
