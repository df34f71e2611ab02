// One account: who it is, what is held against it, its logins and its friends.

import { Ban, Download, KeyRound, MicOff, Shield, TicketX, Trash2, UserRoundX, UserX } from "lucide-react";
import { type ComponentType, type ReactNode, useState } from "react";
import { Link } from "wouter";

import { $api, api, call } from "../api/client";
import type { AccountDetail, AccountLogin, AccountTies, SanctionKind } from "../api/schema";
import { useCan } from "../api/session";
import { Kick } from "../monitor/dialogs";
import { downloadFrom } from "../ui/download";
import { count, dateTime } from "../ui/format";
import { accountLink, userLink, zoneLink } from "../ui/links";
import { Loaded, Restricted, useLastError } from "../ui/Loaded";
import { Menu } from "../ui/Menu";
import { Empty, Page, Section } from "../ui/Page";
import { Badge, Facts } from "../ui/Status";
import { type Column, Pager, Table } from "../ui/Table";
import { useAction } from "../ui/toast";
import { withParams } from "../ui/useParams";
import { ValueTree } from "../value/ValueTree";
import {
  type AccountDialogProps,
  ChangeRole,
  DeleteAccount,
  forAccount,
  RevokeTokens,
  SetPassword,
} from "./accountDialogs";
import { Player, ROLE_NAMES, RoleBadge } from "./Player";
import { Impose } from "./sanctionDialogs";
import { SanctionTable } from "./Sanctions";
import { SLOW_POLL } from "./ZonedPage";

const PAGE_ROWS = 10;
const TIES: Record<keyof AccountTies, string> = {
  friends: "Friend",
  incoming: "Has asked",
  outgoing: "Was asked",
  blocked: "Blocked",
};
const METHODS: Record<string, string> = {
  register: "Registered",
  password: "Password",
  token: "Token",
  device: "Device key",
  jwt: "JWT",
  platform: "Platform",
};

const crumbsFor = (zone: string) => [{ label: "Accounts", href: withParams("/accounts", { zone }) }];

export function AccountPage(props: { zone: string; id: string }) {
  if (useCan("operator")) return <Lookup {...props} />;
  return (
    <Page title="Account">
      <Restricted to="operator">{null}</Restricted>
    </Page>
  );
}

function Lookup({ zone, id }: { zone: string; id: string }) {
  const query = $api.useQuery("get", "/api/zones/{zone}/accounts/{account}", forAccount(zone, id), {
    ...SLOW_POLL,
    // Sharing would lose a key named `__proto__`.
    structuralSharing: false,
  });
  const error = useLastError(query);
  const isGone = error?.code === "not_found";
  if (query.data && !isGone) return <Account zone={zone} detail={query.data} />;

  const online = (
    <Link className="button" href={userLink(id)}>
      Look among those online
    </Link>
  );
  return (
    <Page title={id} crumbs={crumbsFor(zone)}>
      <div className="card">
        {isGone ? (
          <Empty icon={UserRoundX} title={error.message} action={online}>
            A guest has no account, and a deleted one leaves nothing behind.
          </Empty>
        ) : (
          <Loaded query={query}>{() => null}</Loaded>
        )}
      </div>
    </Page>
  );
}

async function download(zone: string, id: string): Promise<void> {
  const data = await call(api.GET("/api/zones/{zone}/accounts/{account}/export", forAccount(zone, id)));
  const href = URL.createObjectURL(new Blob([JSON.stringify(data, null, 2)], { type: "application/json" }));
  downloadFrom(href, `${zone}-${id}.json`);
  URL.revokeObjectURL(href);
}

function Account({ zone, detail }: { zone: string; detail: AccountDetail }) {
  const { account, online, sanctions } = detail;
  const { id, name, role } = account;
  const [dialog, setDialog] = useState<ReactNode>(null);
  const onClose = () => setDialog(null);
  const opens = (Dialog: ComponentType<AccountDialogProps>) => () =>
    setDialog(<Dialog {...{ zone, account, onClose }} />);
  const impose = (kind: SanctionKind) => () =>
    setDialog(<Impose {...{ zone, kind, onClose }} user={account} />);
  const exporting = useAction(() => download(zone, id));
  const has = (wanted: SanctionKind) => sanctions.some(({ kind }) => kind === wanted);

  const badges = (
    <>
      <RoleBadge role={role} />
      {online && <Badge tone="good">Online</Badge>}
      {has("ban") && <Badge tone="error">Banned</Badge>}
      {has("mute") && <Badge tone="warn">Muted</Badge>}
    </>
  );
  const actions = (
    <>
      <button onClick={impose("mute")}>
        <MicOff /> Mute
      </button>
      <button className="danger" onClick={impose("ban")}>
        <Ban /> Ban
      </button>
      <Menu
        label={`Actions for ${name}`}
        items={[
          { label: "Change role", icon: Shield, onSelect: opens(ChangeRole) },
          { label: "Set password", icon: KeyRound, onSelect: opens(SetPassword) },
          { label: "Revoke tokens", icon: TicketX, onSelect: opens(RevokeTokens) },
          { label: "Export", icon: Download, onSelect: () => exporting.mutate() },
          online && {
            label: "Kick",
            icon: UserX,
            danger: true,
            onSelect: () => setDialog(<Kick user={account} onClose={onClose} />),
          },
          { label: "Delete", icon: Trash2, danger: true, onSelect: opens(DeleteAccount) },
        ]}
      />
    </>
  );
  return (
    <Page title={name} crumbs={crumbsFor(zone)} {...{ badges, actions }}>
      {sanctions.length > 0 && (
        <Section title="Sanctions">
          <SanctionTable {...{ zone, sanctions }} />
        </Section>
      )}
      <div className="columns">
        <Section title="Account" padded>
          <Facts
            facts={{
              Id: <span className="mono">{id}</span>,
              Zone: <Link href={zoneLink(zone)}>{zone}</Link>,
              Role: ROLE_NAMES[role],
              Password: account.has_password ? "Set" : "None",
              Created: dateTime(account.created),
              "Last seen": online ? <Link href={userLink(id)}>Online now</Link> : dateTime(account.last_seen),
            }}
          />
        </Section>
        <Section title="Profile" note="What their next login starts with." padded>
          <div className="players-profile">
            <ValueTree label="Profile" value={detail.profile} />
          </div>
        </Section>
      </div>
      <div className="columns">
        <Logins logins={detail.logins} />
        <Friends zone={zone} ties={detail.friends} />
      </div>
      {dialog}
    </Page>
  );
}

function Logins({ logins }: { logins: AccountLogin[] }) {
  const columns: Column<AccountLogin>[] = [
    { title: "When", cell: ({ at }) => <time dateTime={at}>{dateTime(at)}</time> },
    { title: "Address", cell: ({ address }) => address && <span className="mono">{address}</span> },
    { title: "By", cell: ({ method }) => <span className="players-word">{METHODS[method] ?? method}</span> },
  ];
  return (
    <Section title="Logins" note="The last 50.">
      <Paged columns={columns} rows={logins} none="They have never logged in." />
    </Section>
  );
}

function Friends({ zone, ties }: { zone: string; ties: AccountTies }) {
  const rows = Object.entries(TIES).flatMap(([list, tie]) =>
    ties[list as keyof AccountTies].map((other) => ({ ...other, tie })),
  );
  const columns: Column<(typeof rows)[number]>[] = [
    { title: "Player", cell: ({ id, name }) => <Player {...{ id, name }} href={accountLink(zone, id)} /> },
    { title: "Tie", cell: ({ tie }) => <span className="players-word">{tie}</span> },
  ];
  return (
    <Section title="Friends" note={ties.friends.length > 0 && count(ties.friends.length)}>
      <Paged columns={columns} rows={rows} none="No friends, requests or blocks." />
    </Section>
  );
}

function Paged<Row>({ columns, rows, none }: { columns: Column<Row>[]; rows: Row[]; none: string }) {
  const [offset, setOffset] = useState(0);
  if (rows.length === 0) return <p className="padded muted">{none}</p>;
  return (
    <>
      <Table
        columns={columns}
        rows={rows.slice(offset, offset + PAGE_ROWS)}
        rowKey={(row) => rows.indexOf(row)}
      />
      <Pager offset={offset} limit={PAGE_ROWS} total={rows.length} onOffset={setOffset} />
    </>
  );
}
