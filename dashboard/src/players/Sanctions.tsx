// The bans and mutes that are in force.

import { keepPreviousData } from "@tanstack/react-query";
import { Gavel } from "lucide-react";
import { useState } from "react";

import { $api } from "../api/client";
import type { Sanction } from "../api/schema";
import { usePaging } from "../data/usePaging";
import { dateTime } from "../ui/format";
import { accountLink } from "../ui/links";
import { Loaded } from "../ui/Loaded";
import { Empty } from "../ui/Page";
import { Badge } from "../ui/Status";
import { type Column, Table, Turn } from "../ui/Table";
import { Ago } from "../ui/Time";
import { Player } from "./Player";
import { Lift } from "./sanctionDialogs";
import { SLOW_POLL } from "./ZonedPage";

export function Sanctions({ zone }: { zone: string }) {
  const { after, turns } = usePaging();
  const query = $api.useQuery(
    "get",
    "/api/zones/{zone}/sanctions",
    { params: { path: { zone }, query: { after, limit: 50 } } },
    { ...SLOW_POLL, placeholderData: keepPreviousData },
  );
  return (
    <div className="card">
      <Loaded query={query}>
        {({ items, next }) => (
          <>
            {items.length > 0 ? (
              <SanctionTable zone={zone} sanctions={items} />
            ) : after || next ? (
              <Empty title="None on this page is in force" />
            ) : (
              <Empty icon={Gavel} title="Nobody is banned or muted">
                What you, moderators, scripts and the flood limits impose shows here until it runs out.
              </Empty>
            )}
            <Turn {...turns(next)} />
          </>
        )}
      </Loaded>
    </div>
  );
}

function Subject({
  zone,
  sanction: { user, name, address, guests_only },
}: {
  zone: string;
  sanction: Sanction;
}) {
  if (user) return <Player id={user} name={name} href={accountLink(zone, user)} />;
  return (
    <span className="players-name">
      {guests_only && "Guests at "}
      <span className="mono">{address}</span>{" "}
      {name && (
        <span className="muted">
          for <bdi>{name}</bdi>
        </span>
      )}
    </span>
  );
}

export function SanctionTable({ zone, sanctions }: { zone: string; sanctions: Sanction[] }) {
  const [lifting, setLifting] = useState<Sanction>();
  const columns: Column<Sanction>[] = [
    { title: "Who", cell: (sanction) => <Subject {...{ zone, sanction }} /> },
    {
      title: "Sanction",
      cell: ({ kind }) =>
        kind === "ban" ? <Badge tone="error">Ban</Badge> : <Badge tone="warn">Mute</Badge>,
    },
    { title: "Reason", cell: ({ reason }) => reason ?? <span className="muted">None given</span> },
    {
      title: "By",
      cell: ({ by, at }) => (
        <span className="players-name">
          <bdi>{by}</bdi>{" "}
          <span className="muted">
            <Ago time={at} />
          </span>
        </span>
      ),
    },
    {
      title: "Until",
      kind: "number",
      cell: ({ expires }) => (expires ? <time dateTime={expires}>{dateTime(expires)}</time> : "For good"),
    },
    {
      title: "Actions",
      kind: "actions",
      cell: (sanction) => (
        <button
          className="small"
          aria-label={`Lift the ${sanction.kind} on ${sanction.address ?? sanction.name}`}
          onClick={() => setLifting(sanction)}
        >
          Lift
        </button>
      ),
    },
  ];
  const keyOf = ({ kind, user, address, guests_only }: Sanction) => [kind, user, address, guests_only].join();
  return (
    <>
      <Table columns={columns} rows={sanctions} rowKey={keyOf} />
      {lifting && <Lift zone={zone} sanction={lifting} onClose={() => setLifting(undefined)} />}
    </>
  );
}
