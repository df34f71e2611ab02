// The accounts of one zone, by name.

import { keepPreviousData } from "@tanstack/react-query";
import { IdCard, Plus } from "lucide-react";
import { useState } from "react";
import { Link } from "wouter";

import { $api } from "../api/client";
import type { PlayerAccount } from "../api/schema";
import { useCan } from "../api/session";
import { usePaging } from "../data/usePaging";
import { SearchBox } from "../ui/Controls";
import { accountLink } from "../ui/links";
import { Loaded, Restricted } from "../ui/Loaded";
import { Empty } from "../ui/Page";
import { type Column, Table, Turn } from "../ui/Table";
import { Ago } from "../ui/Time";
import { useParams } from "../ui/useParams";
import { NewAccount } from "./accountDialogs";
import { ROLE_NAMES } from "./Player";
import { SLOW_POLL, ZonedPage } from "./ZonedPage";

const PAGE_SIZE = 50;

export function Accounts() {
  const [addingTo, setAddingTo] = useState<string>();
  const isOperator = useCan("operator");
  const add = (zone: string) =>
    isOperator && (
      <button className="primary" onClick={() => setAddingTo(zone)}>
        <Plus /> New account
      </button>
    );
  return (
    <ZonedPage
      title="Accounts"
      description="The players who keep one id for good, online or not."
      actions={add}
    >
      {(zone) => (
        <Restricted to="operator">
          <List zone={zone} />
          {addingTo && <NewAccount zone={addingTo} onClose={() => setAddingTo(undefined)} />}
        </Restricted>
      )}
    </ZonedPage>
  );
}

function List({ zone }: { zone: string }) {
  const [param, setParams] = useParams();
  const { after, turns } = usePaging();
  const q = param("q") || undefined;
  const accounts = $api.useQuery(
    "get",
    "/api/zones/{zone}/accounts",
    { params: { path: { zone }, query: { q, after, limit: PAGE_SIZE } } },
    { ...SLOW_POLL, placeholderData: keepPreviousData },
  );
  const columns: Column<PlayerAccount>[] = [
    {
      title: "Account",
      cell: ({ id, name }) => (
        <>
          <Link className="row-link" href={accountLink(zone, id)}>
            <bdi>{name}</bdi>
          </Link>{" "}
          <span className="mono muted">{id}</span>
        </>
      ),
    },
    { title: "Role", cell: ({ role }) => <span className="players-word">{ROLE_NAMES[role]}</span> },
    {
      title: "Password",
      cell: ({ has_password }) => (has_password ? "Set" : <span className="muted">None</span>),
    },
    { title: "Created", kind: "number", cell: ({ created }) => <Ago time={created} /> },
    { title: "Last seen", kind: "number", cell: ({ last_seen }) => <Ago time={last_seen} /> },
  ];
  const nothing = after ? (
    <Empty title="There are no more accounts" />
  ) : q ? (
    <Empty title="No account matches">A search finds the start of a name, or a whole id.</Empty>
  ) : (
    <Empty icon={IdCard} title="No accounts yet">
      Players get one when they register. Make the game’s first admin with New account.
    </Empty>
  );
  return (
    <div className="card">
      <div className="toolbar">
        <SearchBox
          label="Start of a name, or an id"
          value={param("q")}
          onChange={(q) => setParams({ q, after: null })}
        />
      </div>
      <Loaded query={accounts}>
        {({ items, next }) => (
          <>
            {items.length > 0 ? <Table columns={columns} rows={items} rowKey={({ id }) => id} /> : nothing}
            <Turn {...turns(next)} />
          </>
        )}
      </Loaded>
    </div>
  );
}
