// The zones, each of which has a store of its own.

import { Database } from "lucide-react";
import { Link } from "wouter";
import { $api } from "../api/client";
import type { StoredZone } from "../api/schema";
import { Loaded } from "../ui/Loaded";
import { Empty, Page } from "../ui/Page";
import { Badge } from "../ui/Status";
import { type Column, Table } from "../ui/Table";
import { storeLink } from "./links";

const COLUMNS: Column<StoredZone>[] = [
  {
    title: "Zone",
    cell: ({ name, status }) => (
      <span className="row">
        <Link className="row-link" href={storeLink(name)}>
          {name}
        </Link>
        {status === "disabled" && <Badge>Disabled</Badge>}
        {status === "gone" && <Badge tone="warn">Zone is gone</Badge>}
      </span>
    ),
  },
  {
    title: "Store",
    cell({ status, has_data }) {
      if (!has_data) return <span className="muted">Empty</span>;
      return status === "gone" ? "Holds data, which a new zone of this name would find" : "Holds data";
    },
  },
];

export function Stores() {
  const zones = $api.useQuery("get", "/api/data");
  return (
    <Page title="Data" description="What scripts have stored. Each zone has a store of its own.">
      <div className="card">
        <Loaded query={zones}>
          {(zones) =>
            zones.length > 0 ? (
              <Table columns={COLUMNS} rows={zones} rowKey={(zone) => zone.name} />
            ) : (
              <Empty
                icon={Database}
                title="No zone, and so no data"
                action={
                  <Link className="button" href="/zones">
                    Go to zones
                  </Link>
                }
              >
                What a zone's scripts save with <code>store.set</code> appears here.
              </Empty>
            )
          }
        </Loaded>
      </div>
    </Page>
  );
}
