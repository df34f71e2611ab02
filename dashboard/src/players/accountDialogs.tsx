// Making, changing and deleting a player's account.

import { useLocation } from "wouter";

import { api, call } from "../api/client";
import type { PlayerAccount, PlayerRole } from "../api/schema";
import { NewPassword, newPassword } from "../entry/NewPassword";
import { FormDialog } from "../ui/Dialog";
import { Choices, Field, type ReadField } from "../ui/Form";
import { accountLink } from "../ui/links";
import { toast } from "../ui/toast";
import { withParams } from "../ui/useParams";

export interface AccountDialogProps {
  zone: string;
  account: PlayerAccount;
  onClose: () => void;
}

const ROLES: { value: PlayerRole; label: string; hint: string }[] = [
  { value: "player", label: "Player", hint: "Plays, as every new account does." },
  { value: "moderator", label: "Moderator", hint: "Also kicks, mutes and bans players, and reads reports." },
  { value: "admin", label: "Admin", hint: "Also gives roles. This is in the game, not in the dashboard." },
];
const PASSWORD_HINT = "At least 8 characters, unless the zone says otherwise.";

export const forAccount = (zone: string, account: string) => ({ params: { path: { zone, account } } });

export function NewAccount({ zone, onClose }: Omit<AccountDialogProps, "account">) {
  const [, navigate] = useLocation();
  async function create(value: ReadField) {
    const body = { name: value("name"), password: newPassword(value), role: value("role") as PlayerRole };
    const { id, name } = await call(
      api.POST("/api/zones/{zone}/accounts", { params: { path: { zone } }, body }),
    );
    toast(`${name} can log in now.`);
    navigate(accountLink(zone, id));
  }
  return (
    <FormDialog title={`New account in ${zone}`} action="Create account" onSubmit={create} onClose={onClose}>
      <Field label="Name" name="name" />
      <NewPassword label="Password" hint={PASSWORD_HINT} />
      <Choices label="Role" name="role" choices={ROLES} defaultValue="player" />
      <p className="muted">
        The zone’s <code>on_register</code> does not run for an account that is made here.
      </p>
    </FormDialog>
  );
}

export function ChangeRole({ zone, account: { id, name, role }, onClose }: AccountDialogProps) {
  const change = (value: ReadField) =>
    api.PUT("/api/zones/{zone}/accounts/{account}/role", {
      ...forAccount(zone, id),
      body: { role: value("role") as PlayerRole },
    });
  return (
    <FormDialog title={`Change the role of ${name}`} action="Change role" onSubmit={change} onClose={onClose}>
      <Choices label="Role" name="role" choices={ROLES} defaultValue={role} />
    </FormDialog>
  );
}

export function SetPassword({ zone, account: { id, name }, onClose }: AccountDialogProps) {
  async function set(value: ReadField) {
    const body = { password: newPassword(value) };
    await api.PUT("/api/zones/{zone}/accounts/{account}/password", { ...forAccount(zone, id), body });
    toast(`${name} has a new password.`);
  }
  return (
    <FormDialog title={`Set a password for ${name}`} action="Set password" onSubmit={set} onClose={onClose}>
      <NewPassword label="New password" hint={PASSWORD_HINT} />
      <p className="muted">
        This revokes their tokens. If they are online, they stay so until you kick them.
      </p>
    </FormDialog>
  );
}

export function RevokeTokens({ zone, account: { id, name }, onClose }: AccountDialogProps) {
  async function revoke() {
    await api.DELETE("/api/zones/{zone}/accounts/{account}/tokens", forAccount(zone, id));
    toast(`Revoked the tokens of ${name}.`);
  }
  return (
    <FormDialog
      title={`Revoke the tokens of ${name}?`}
      action="Revoke tokens"
      danger
      onSubmit={revoke}
      onClose={onClose}
    >
      <p>
        Every device that remembers their login will ask for the password again. Device keys still work. If
        they are online, they stay so until you kick them.
      </p>
    </FormDialog>
  );
}

export function DeleteAccount({ zone, account: { id, name }, onClose }: AccountDialogProps) {
  const [, navigate] = useLocation();
  async function remove() {
    await api.DELETE("/api/zones/{zone}/accounts/{account}", forAccount(zone, id));
    toast(`Deleted ${name}.`);
    navigate(withParams("/accounts", { zone }));
  }
  return (
    <FormDialog title={`Delete ${name}?`} action="Delete account" danger onSubmit={remove} onClose={onClose}>
      <p>
        Their login ends, and their friendships, scores, kept messages and sanctions go, as do the reports
        about them. The name is free again. What the game has stored is up to its <code>on_delete</code>.
      </p>
      <p>
        <strong>This cannot be undone.</strong>
      </p>
    </FormDialog>
  );
}
