// The players who have been reported, and what was said of each.

import { keepPreviousData } from "@tanstack/react-query";
import { Ban, Check, Flag, MicOff } from "lucide-react";
import { type ReactNode, useState } from "react";

import { $api, api } from "../api/client";
import type { ReportedPlayer, SanctionKind } from "../api/schema";
import { usePaging } from "../data/usePaging";
import { Dialog, FormDialog } from "../ui/Dialog";
import { count, plural } from "../ui/format";
import { accountLink } from "../ui/links";
import { Loaded } from "../ui/Loaded";
import { Menu } from "../ui/Menu";
import { Empty } from "../ui/Page";
import { type Column, Table, Turn } from "../ui/Table";
import { Ago } from "../ui/Time";
import { Player } from "./Player";
import { Impose } from "./sanctionDialogs";
import { SLOW_POLL } from "./ZonedPage";

interface Props {
  zone: string;
  player: ReportedPlayer;
  onClose: () => void;
}

export function Reports({ zone }: { zone: string }) {
  const { after, turns } = usePaging();
  const query = $api.useQuery(
    "get",
    "/api/zones/{zone}/reports",
    { params: { path: { zone }, query: { after, limit: 50 } } },
    { ...SLOW_POLL, placeholderData: keepPreviousData },
  );
  const [dialog, setDialog] = useState<ReactNode>(null);
  const onClose = () => setDialog(null);
  const impose = (kind: SanctionKind, { user: id, name }: ReportedPlayer) =>
    setDialog(<Impose {...{ zone, kind, onClose }} user={{ id, name }} />);

  const columns: Column<ReportedPlayer>[] = [
    {
      title: "Player",
      cell: ({ user, name }) => <Player id={user} name={name} href={accountLink(zone, user)} />,
    },
    { title: "Reporters", kind: "number", cell: ({ reporters }) => count(reporters) },
    { title: "Latest", cell: ({ reports }) => <span className="players-reason">{reports[0]?.reason}</span> },
    { title: "When", kind: "number", cell: ({ reports: [latest] }) => latest && <Ago time={latest.at} /> },
    {
      title: "Actions",
      kind: "actions",
      cell: (player) => (
        <span className="row players-actions">
          <button
            className="small"
            aria-label={`Read the reports about ${player.name}`}
            onClick={() => setDialog(<Reading {...{ zone, player, onClose }} />)}
          >
            Read
          </button>
          <Menu
            label={`Actions for ${player.name}`}
            items={[
              {
                label: "Dismiss",
                icon: Check,
                onSelect: () => setDialog(<Dismiss {...{ zone, player, onClose }} />),
              },
              { label: "Mute", icon: MicOff, onSelect: () => impose("mute", player) },
              { label: "Ban", icon: Ban, danger: true, onSelect: () => impose("ban", player) },
            ]}
          />
        </span>
      ),
    },
  ];
  return (
    <div className="card">
      <Loaded query={query}>
        {({ items, next }) => (
          <>
            {items.length > 0 ? (
              <Table columns={columns} rows={items} rowKey={({ user }) => user} />
            ) : (
              <Empty icon={Flag} title={after ? "There are no more reports" : "No reports are waiting"}>
                A player whom others report shows here until the reports are dismissed.
              </Empty>
            )}
            <Turn {...turns(next)} />
          </>
        )}
      </Loaded>
      {dialog}
    </div>
  );
}

function Reading({ zone, player: { name, reporters, reports }, onClose }: Props) {
  return (
    <Dialog title={`Reports about ${name}`} onClose={onClose}>
      <p className="muted">
        From {plural(reporters, "reporter")}
        {reporters > reports.length && `, of whom these are the latest ${reports.length}`}.
      </p>
      <ul className="players-reports">
        {reports.map(({ from, reason, at }, index) => (
          <li key={index}>
            <div className="row">
              {from.id ? (
                <Player id={from.id} name={from.name} href={accountLink(zone, from.id)} />
              ) : (
                from.name
              )}
              <span className="muted">
                <Ago time={at} />
              </span>
            </div>
            <p dir="auto">{reason}</p>
          </li>
        ))}
      </ul>
    </Dialog>
  );
}

function Dismiss({ zone, player: { user, name }, onClose }: Props) {
  const dismiss = () => api.DELETE("/api/zones/{zone}/reports/{user}", { params: { path: { zone, user } } });
  return (
    <FormDialog
      title={`Dismiss the reports about ${name}?`}
      action="Dismiss"
      onSubmit={dismiss}
      onClose={onClose}
    >
      <p>They are deleted, and the count starts again. A ban or a mute stays.</p>
    </FormDialog>
  );
}
