// The accounts that can log in to the dashboard.

import { KeyRound, Plus, ShieldUser, Trash2 } from "lucide-react";
import { useState } from "react";
import { $api } from "../api/client";
import type { AdminAccount } from "../api/schema";
import { useCan, useSession } from "../api/session";
import { Loaded, Restricted } from "../ui/Loaded";
import { Menu } from "../ui/Menu";
import { Page } from "../ui/Page";
import { Badge } from "../ui/Status";
import { type Column, Table } from "../ui/Table";
import { Ago } from "../ui/Time";
import { AddAdmin, ChangeRole, DeleteAdmin, ROLES, SetPassword } from "./dialogs";

export function Admins() {
  const [isAdding, setAdding] = useState(false);
  const add = (
    <button className="primary" onClick={() => setAdding(true)}>
      <Plus /> Add admin
    </button>
  );
  return (
    <Page
      title="Admins"
      description="Who can log in to this dashboard, and what each may do."
      actions={useCan("owner") && add}
    >
      <div className="card">
        <Restricted to="owner">
          <Accounts />
        </Restricted>
      </div>
      {isAdding && <AddAdmin onClose={() => setAdding(false)} />}
    </Page>
  );
}

function Accounts() {
  const me = useSession().name;
  const [open, setOpen] = useState<{ Dialog: typeof ChangeRole; account: AdminAccount } | null>(null);

  const columns: Column<AdminAccount>[] = [
    {
      title: "Name",
      cell: ({ name }) => (
        <>
          <strong>{name}</strong> {name === me && <Badge>You</Badge>}
        </>
      ),
    },
    { title: "Role", cell: ({ role }) => ROLES.find(({ value }) => value === role)?.label },
    {
      title: "Last login",
      cell: ({ last_login }) =>
        last_login ? <Ago time={last_login} /> : <span className="muted">Never</span>,
    },
    { title: "Added", cell: ({ created }) => <Ago time={created} /> },
    {
      title: "Actions",
      kind: "actions",
      cell: (account) => (
        <Menu
          label={`Actions for ${account.name}`}
          items={[
            {
              label: "Change role",
              icon: ShieldUser,
              onSelect: () => setOpen({ Dialog: ChangeRole, account }),
            },
            {
              label: "Set password",
              icon: KeyRound,
              onSelect: () => setOpen({ Dialog: SetPassword, account }),
            },
            {
              label: "Delete",
              icon: Trash2,
              danger: true,
              onSelect: () => setOpen({ Dialog: DeleteAdmin, account }),
            },
          ]}
        />
      ),
    },
  ];
  return (
    <>
      <Loaded query={$api.useQuery("get", "/api/admins")}>
        {(accounts) => <Table columns={columns} rows={accounts} rowKey={({ name }) => name} />}
      </Loaded>
      {open && <open.Dialog account={open.account} onClose={() => setOpen(null)} />}
    </>
  );
}
