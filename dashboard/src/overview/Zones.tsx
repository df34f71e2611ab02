// The running zones. Choosing one shows its rooms and users; a manual one can be reloaded here.

import { useMutation } from "@tanstack/react-query";
import { Link } from "wouter";
import { api } from "../api/client";
import { queryClient } from "../api/queries";
import type { ZoneSummary } from "../api/types";
import { Empty, Section } from "../ui/Section";
import { type Column, Table } from "../ui/Table";
import { Script, Seats } from "./cells";

export function Zones({ zones, chosen }: { zones: ZoneSummary[]; chosen: ZoneSummary | undefined }) {
  const columns: Column<ZoneSummary>[] = [
    {
      title: "Zone",
      cell: ({ name }) => (
        <Link href={`/zones/${name}`} className="row-link" aria-current={name === chosen?.name}>
          {name}
        </Link>
      ),
    },
    { title: "Users", cell: (zone) => <Seats {...zone} /> },
    { title: "Rooms", cell: (zone) => <span className="figure">{zone.rooms.toLocaleString()}</span> },
    { title: "Zone script", cell: (zone) => <Script {...zone} /> },
    {
      title: "Reload",
      cell: (zone) => (zone.manual_reload ? <Reload zone={zone} /> : <span className="muted">On save</span>),
    },
  ];
  return (
    <Section title="Zones" note={zones.length > 1 && "Choose one to see its rooms and users"}>
      {zones.length > 0 ? (
        <Table columns={columns} rows={zones} rowKey={(zone) => zone.name} />
      ) : (
        <Empty title="No zones yet">
          Save a file such as <code>zones/arcade.toml</code> in the game folder and it appears here. An empty
          file is a working zone.
        </Empty>
      )}
    </Section>
  );
}

function Reload({ zone }: { zone: ZoneSummary }) {
  const { mutate, error, isPending } = useMutation({
    mutationFn: () => api.reloadZone(zone.name),
    onSuccess: () => queryClient.invalidateQueries(),
  });
  return (
    <span className="inline">
      <button
        className={zone.reload_pending ? "small primary" : "small"}
        aria-label={`Reload ${zone.name}`}
        aria-disabled={isPending}
        onClick={() => !isPending && mutate()}
      >
        Reload
      </button>
      <span role="status" className={error ? "badge error" : zone.reload_pending ? "badge warn" : "muted"}>
        {error?.message ?? (zone.reload_pending ? "Changes waiting" : "Up to date")}
      </span>
    </span>
  );
}
