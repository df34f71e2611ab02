// Adding, changing and deleting an admin account.

import { api, call } from "../api/client";
import type { AdminAccount, Role } from "../api/schema";
import { NewPassword, newPassword } from "../entry/NewPassword";
import { FormDialog } from "../ui/Dialog";
import { Choices, Field, type ReadField } from "../ui/Form";
import { toast } from "../ui/toast";

type Props = { account: AdminAccount; onClose: () => void };

export const ROLES: { value: Role; label: string; hint: string }[] = [
  {
    value: "viewer",
    label: "Viewer",
    hint: "Watches figures, rooms, users and logs. Sees no state, secrets, scripts, accounts or stored data.",
  },
  {
    value: "operator",
    label: "Operator",
    hint: "Also sees those, configures zones, moderates players, and repairs rooms and data.",
  },
  {
    value: "owner",
    label: "Owner",
    hint: "Also edits scripts, runs snippets, and manages settings and admins.",
  },
];

export function AddAdmin({ onClose }: Pick<Props, "onClose">) {
  async function add(value: ReadField) {
    const body = { name: value("name").trim(), password: newPassword(value), role: value("role") as Role };
    await call(api.POST("/api/admins", { body }));
    toast(`${body.name} can log in now.`);
  }
  return (
    <FormDialog title="Add an admin" action="Add admin" onSubmit={add} onClose={onClose}>
      <Field label="Name" name="name" />
      <NewPassword label="Password" />
      <Choices label="Role" name="role" choices={ROLES} defaultValue="viewer" />
    </FormDialog>
  );
}

export function ChangeRole({ account: { name, role }, onClose }: Props) {
  const change = (value: ReadField) =>
    call(
      api.PATCH("/api/admins/{name}", { params: { path: { name } }, body: { role: value("role") as Role } }),
    );
  return (
    <FormDialog title={`Change the role of ${name}`} action="Change role" onSubmit={change} onClose={onClose}>
      <Choices label="Role" name="role" choices={ROLES} defaultValue={role} />
    </FormDialog>
  );
}

export function SetPassword({ account: { name }, onClose }: Props) {
  async function set(value: ReadField) {
    await call(
      api.PATCH("/api/admins/{name}", { params: { path: { name } }, body: { password: newPassword(value) } }),
    );
    toast(`${name} has a new password.`);
  }
  return (
    <FormDialog title={`Set a password for ${name}`} action="Set password" onSubmit={set} onClose={onClose}>
      <NewPassword label="New password" />
      <p className="muted">This logs {name} out of every other browser.</p>
    </FormDialog>
  );
}

export function DeleteAdmin({ account: { name }, onClose }: Props) {
  const remove = () => call(api.DELETE("/api/admins/{name}", { params: { path: { name } } }));
  return (
    <FormDialog title={`Delete ${name}?`} action="Delete account" danger onSubmit={remove} onClose={onClose}>
      <p>{name} is logged out at once. What they did stays in the audit log.</p>
    </FormDialog>
  );
}
