// A live table of a list that the server hands out in pages.

import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import type { Paging } from "../api/client";
import type { Page } from "../api/types";
import { Empty } from "./Section";
import { type Column, Table } from "./Table";

const PAGE_ROWS = 10;

interface PagedTableProps<Row> {
  queryKey: string[];
  load: (paging: Paging) => Promise<Page<Row>>;
  columns: Column<Row>[];
  empty: ReactNode;
}

export function PagedTable<Row extends { id: string }>({
  queryKey,
  load,
  columns,
  empty,
}: PagedTableProps<Row>) {
  const [offset, setOffset] = useState(0);
  const { data } = useQuery({
    queryKey: [...queryKey, offset],
    queryFn: () => load({ offset, limit: PAGE_ROWS }),
    placeholderData: keepPreviousData,
  });
  if (!data) return <Empty title="Loading…" />;

  const lastOffset = Math.max(0, Math.ceil(data.total / PAGE_ROWS) - 1) * PAGE_ROWS;
  // The list can shrink under its reader.
  if (offset > lastOffset) setOffset(lastOffset);
  if (data.total === 0) return empty;

  const turn = (name: string, to: number) => {
    const possible = to >= 0 && to <= lastOffset;
    // Not `disabled`, which would drop the keyboard's focus on the last page.
    return (
      <button aria-disabled={!possible} onClick={() => possible && setOffset(to)}>
        {name}
      </button>
    );
  };
  const [first, last] = [offset + 1, Math.min(offset + PAGE_ROWS, data.total)];
  return (
    <>
      <Table columns={columns} rows={data.items} rowKey={(row) => row.id} />
      {lastOffset > 0 && (
        <div className="pager">
          <span className="muted">
            {first.toLocaleString()}–{last.toLocaleString()} of {data.total.toLocaleString()}
          </span>
          {turn("Previous", offset - PAGE_ROWS)}
          {turn("Next", offset + PAGE_ROWS)}
        </div>
      )}
    </>
  );
}
