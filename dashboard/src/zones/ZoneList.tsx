// Every zone file, running or not.

import { Boxes, Plus } from "lucide-react";
import { Link } from "wouter";
import { $api } from "../api/client";
import type { ZoneFileSummary } from "../api/schema";
import { useCan } from "../api/session";
import { count } from "../ui/format";
import { zoneLink } from "../ui/links";
import { Loaded } from "../ui/Loaded";
import { Empty, Page } from "../ui/Page";
import type { Column } from "../ui/Table";
import { useParams } from "../ui/useParams";
import { Faults } from "./Faults";
import { NamedTable } from "./NamedTable";
import { State } from "./State";
import { NewZone } from "./zoneDialogs";

const COLUMNS: Column<ZoneFileSummary>[] = [
  {
    title: "Zone",
    cell: ({ name }) => (
      <Link className="row-link" href={zoneLink(name)}>
        {name}
      </Link>
    ),
  },
  {
    title: "State",
    cell: (zone) => (
      <span>
        <State zone={zone} />
      </span>
    ),
  },
  { title: "Zone script", cell: ({ extension }) => extension ?? <span className="muted">None</span> },
  { title: "Players", kind: "number", cell: ({ users }) => count(users) },
  { title: "Open rooms", kind: "number", cell: ({ rooms }) => count(rooms) },
];

export function ZoneList() {
  const [param, setParams] = useParams();
  const isOperator = useCan("operator");
  const query = $api.useQuery("get", "/api/zone-files");
  const add = (label: string) =>
    isOperator && (
      <button className="primary" onClick={() => setParams({ new: 1 })}>
        <Plus /> {label}
      </button>
    );
  return (
    <Page
      title="Zones"
      description="A zone is one game, with its own players, rooms and stored data."
      actions={add("New zone")}
    >
      <Faults title="Some files make no zone." faults={query.data?.strays ?? []} />
      <div className="card">
        <Loaded query={query}>
          {({ items }) =>
            items.length > 0 ? (
              <NamedTable noun="zones" columns={COLUMNS} rows={items} />
            ) : (
              <Empty icon={Boxes} title="No zones yet" action={add("Create the first zone")}>
                Players log in to a zone, and then join its rooms. Each is a file in <code>zones/</code>.
              </Empty>
            )
          }
        </Loaded>
      </div>
      {isOperator && param("new") && <NewZone onClose={() => setParams({ new: null })} />}
    </Page>
  );
}
