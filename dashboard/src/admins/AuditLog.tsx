// Every change that was made through the dashboard, its API or the command line.

import { keepPreviousData } from "@tanstack/react-query";
import { History } from "lucide-react";
import { $api } from "../api/client";
import { POLL_MS } from "../api/queries";
import type { AuditEntry } from "../api/schema";
import { SearchBox } from "../ui/Controls";
import { dateTime } from "../ui/format";
import { Loaded, Restricted } from "../ui/Loaded";
import { Empty, Page } from "../ui/Page";
import { type Column, Table, Turn } from "../ui/Table";
import { useParams } from "../ui/useParams";

const PAGE_ROWS = 50;

const COLUMNS: Column<AuditEntry>[] = [
  {
    title: "Change",
    cell: ({ who, what }) => (
      <>
        <strong>{who}</strong> {what}
      </>
    ),
  },
  { title: "From", cell: ({ address }) => address && <span className="mono muted">{address}</span> },
  {
    title: "When",
    kind: "number",
    cell: ({ time }) => (
      <time className="muted" dateTime={time}>
        {dateTime(time)}
      </time>
    ),
  },
];

export function AuditLog() {
  return (
    <Page title="Audit log" description="Every change made through the dashboard or its API, newest first.">
      <div className="card">
        <Restricted to="operator">
          <Entries />
        </Restricted>
      </div>
    </Page>
  );
}

function Entries() {
  const [param, setParams] = useParams();
  const [q, before] = [param("q"), Number(param("before")) || undefined];
  const query = $api.useQuery(
    "get",
    "/api/audit",
    { params: { query: { q, before, limit: PAGE_ROWS } } },
    // Older entries never change, and a search reads many.
    { placeholderData: keepPreviousData, refetchInterval: before ? false : q ? 5 * POLL_MS : POLL_MS },
  );
  return (
    <>
      <div className="toolbar">
        <SearchBox label="Search who and what" value={q} onChange={(q) => setParams({ q, before: null })} />
      </div>
      <Loaded query={query}>
        {({ entries, next }) => (
          <>
            {entries.length > 0 ? (
              <Table columns={COLUMNS} rows={entries} rowKey={({ number }) => number} />
            ) : (
              <Empty icon={History} title="No change matches">
                {next !== null && "There are older entries to search."}
              </Empty>
            )}
            <Turn
              labels={["Newest", "Older"]}
              onBack={before ? () => setParams({ before: null }, { push: true }) : undefined}
              onForward={next === null ? undefined : () => setParams({ before: next }, { push: true })}
            />
          </>
        )}
      </Loaded>
    </>
  );
}
