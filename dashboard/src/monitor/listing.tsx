// What the lists of rooms and of users share: filters, order and paging, all kept in the URL.

import { X } from "lucide-react";

import { $api } from "../api/client";
import { useCluster } from "../nodes/useCluster";
import { SearchBox } from "../ui/Controls";
import { Empty } from "../ui/Page";
import { Pager } from "../ui/Table";
import { useParams, type ParamChanges } from "../ui/useParams";

export const PAGE_SIZE = 50;

/** A whole number from the URL, or 0. */
export function wholeNumber(text: string): number {
  return /^\d{1,9}$/.test(text) ? Number(text) : 0;
}

/** `orders` has the direction of each way to sort. */
export function useListing<Sort extends string>(filters: string[], orders: Record<Sort, "asc" | "desc">) {
  const [param, setParams] = useParams();
  const sort = Object.hasOwn(orders, param("sort")) ? (param("sort") as Sort) : undefined;
  const filter = (changes: ParamChanges) => setParams({ ...changes, offset: null });
  const given = (name: string) => param(name) || undefined;
  return {
    given,
    filter,
    query: {
      q: given("q"),
      zone: given("zone"),
      sort,
      order: sort && orders[sort],
      offset: wholeNumber(param("offset")),
      limit: PAGE_SIZE,
    },
    isFiltered: filters.some(given),
    clear: () => filter(Object.fromEntries(filters.map((name) => [name, null]))),
    sortBy: (wanted: Sort) => ({
      active: sort === wanted,
      choose: () => filter({ sort: sort === wanted ? null : wanted }),
    }),
  };
}

export function SearchFilter({ label }: { label: string }) {
  const [param, setParams] = useParams();
  return <SearchBox label={label} value={param("q")} onChange={(q) => setParams({ q, offset: null })} />;
}

interface SelectProps {
  name: string;
  label: string;
  /** The text for no filter. */
  all: string;
  choices: string[];
  /** Filters that mean nothing once this one changes. */
  resets?: ParamChanges;
}

export function SelectFilter({ name, label, all, choices, resets }: SelectProps) {
  const [param, setParams] = useParams();
  return (
    <select
      aria-label={label}
      value={param(name)}
      onChange={({ target }) => setParams({ ...resets, [name]: target.value, offset: null })}
    >
      <option value="">{all}</option>
      {[...new Set([...choices, param(name)])].filter(Boolean).map((choice) => (
        <option key={choice} value={choice}>
          {choice}
        </option>
      ))}
    </select>
  );
}

export function ZoneFilter() {
  const { data = [] } = $api.useQuery("get", "/api/zones", {}, { refetchInterval: 5000 });
  return <SelectFilter name="zone" label="Zone" all="All zones" choices={data.map(({ name }) => name)} />;
}

export function NodeFilter() {
  const names = useCluster()?.nodes.map(({ name }) => name);
  return names && <SelectFilter name="node" label="Node" all="All nodes" choices={names} />;
}

/** A filter that only a link sets. */
export function FilterChip({ name, label }: { name: string; label: string }) {
  const [param, setParams] = useParams();
  if (param(name) === "") return null;
  return (
    <button
      className="monitor-chip"
      title="Remove this filter"
      onClick={() => setParams({ [name]: null, offset: null })}
    >
      {label} <span className="mono">{param(name)}</span> <X />
    </button>
  );
}

export function NoMatch({ title, onClear }: { title: string; onClear: () => void }) {
  return <Empty title={title} action={<button onClick={onClear}>Clear the filters</button>} />;
}

export function ListPager({ total, limit = PAGE_SIZE }: { total: number; limit?: number }) {
  const [param, setParams] = useParams();
  const offset = wholeNumber(param("offset"));
  return (
    <>
      {total > 0 && offset >= total && <Empty title="The list now ends before this page" />}
      <Pager
        {...{ offset, limit, total }}
        onOffset={(next) => setParams({ offset: next || null }, { push: true })}
      />
    </>
  );
}
