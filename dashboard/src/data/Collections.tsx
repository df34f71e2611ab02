// One zone's collections.

import { keepPreviousData } from "@tanstack/react-query";
import { Database, Plus, SearchX, Trash2 } from "lucide-react";
import { useState } from "react";
import { Link } from "wouter";
import { $api, hasCode } from "../api/client";
import { SearchBox } from "../ui/Controls";
import { Loaded } from "../ui/Loaded";
import { Menu } from "../ui/Menu";
import { Empty, Page } from "../ui/Page";
import { type Column, Table, Turn } from "../ui/Table";
import { useParams } from "../ui/useParams";
import { DeleteCollection } from "./dialogs";
import { collectionLink, crumbs, newEntryLink, spellName } from "./links";
import { usePaging } from "./usePaging";

export function Collections({ zone }: { zone: string }) {
  const [param, setParams] = useParams();
  const { after, turns } = usePaging();
  const [doomed, setDoomed] = useState<string>();
  const prefix = param("prefix");
  const query = $api.useQuery(
    "get",
    "/api/data/{zone}/collections",
    { params: { path: { zone }, query: { prefix, after } } },
    { placeholderData: keepPreviousData },
  );
  // A zone that is gone goes from here too, with the last of its data.
  const collections = hasCode(query.error, "not_found") ? { ...query, data: undefined } : query;

  const columns: Column<string>[] = [
    {
      title: "Collection",
      cell: (collection) => (
        <Link className="row-link" href={collectionLink({ zone, collection })}>
          {spellName(collection)}
        </Link>
      ),
    },
    {
      title: "Actions",
      kind: "actions",
      cell: (collection) => (
        <Menu
          label={`Actions for ${spellName(collection)}`}
          items={[
            { label: "Delete collection", icon: Trash2, danger: true, onSelect: () => setDoomed(collection) },
          ]}
        />
      ),
    },
  ];

  return (
    <Page
      title={zone}
      crumbs={crumbs()}
      actions={
        <Link className="button primary" href={newEntryLink(zone)}>
          <Plus /> New entry
        </Link>
      }
    >
      <div className="card">
        <div className="toolbar">
          <SearchBox
            label="Name starts with"
            value={prefix}
            onChange={(prefix) => setParams({ prefix, after: null })}
          />
        </div>
        <Loaded query={collections}>
          {({ items, next }) => (
            <>
              {items.length > 0 ? (
                <Table columns={columns} rows={items} rowKey={(name) => name} />
              ) : prefix || after !== undefined ? (
                <Empty icon={SearchX} title="No collection matches" />
              ) : (
                <Empty icon={Database} title="Nothing is stored yet">
                  A collection appears with its first entry, as after{" "}
                  <code>store.set("wins", user.name, 1)</code> in a script.
                </Empty>
              )}
              <Turn {...turns(next)} />
            </>
          )}
        </Loaded>
      </div>
      {doomed !== undefined && (
        <DeleteCollection place={{ zone, collection: doomed }} onClose={() => setDoomed(undefined)} />
      )}
    </Page>
  );
}
