// What the canvas shows, as a table.

import { useState } from "react";

import type { MapEntity } from "../api/schema";
import { Pager, Table, type Column } from "../ui/Table";
import { place } from "./words";

interface Props {
  entities: MapEntity[];
  names: Map<string, string>;
  isDeep: boolean;
  hasRange: boolean;
  onChoose: (entity: string) => void;
}

const ROWS = 20;

export function EntityList({ entities, names, isDeep, hasRange, onChoose }: Props) {
  const [isOpen, setOpen] = useState(false);
  const [wanted, setOffset] = useState(0);
  const offset = wanted < entities.length ? wanted : 0;
  const sent: Column<MapEntity> = { title: "Sent", cell: ({ sent }) => (sent ? "Yes" : "No") };
  const columns: Column<MapEntity>[] = [
    {
      title: "Entity",
      cell: ({ id }) => (
        <button className="small mono" onClick={() => onChoose(id)}>
          {id}
        </button>
      ),
    },
    { title: "Kind", cell: ({ kind }) => <bdi>{kind}</bdi> },
    { title: "Owner", cell: ({ owner }) => owner && <bdi>{names.get(owner) ?? owner}</bdi> },
    { title: "Position", cell: ({ at }) => place(at, isDeep) },
    ...(hasRange ? [sent] : []),
  ];
  return (
    <details className="map-list" onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary>The same as a list</summary>
      {isOpen && (
        <>
          <Table columns={columns} rows={entities.slice(offset, offset + ROWS)} rowKey={({ id }) => id} />
          <Pager offset={offset} limit={ROWS} total={entities.length} onOffset={setOffset} />
        </>
      )}
    </details>
  );
}
