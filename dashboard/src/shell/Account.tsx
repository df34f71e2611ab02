// The foot of the sidebar: the theme, and one's own account.

import { ChevronsUpDown, KeyRound, LogOut, Monitor, Moon, Sun } from "lucide-react";
import { useState } from "react";
import { api, call } from "../api/client";
import { setVisitor } from "../api/queries";
import { useSession } from "../api/session";
import { NewPassword, newPassword } from "../entry/NewPassword";
import { Segmented } from "../ui/Controls";
import { FormDialog } from "../ui/Dialog";
import { Field, type ReadField } from "../ui/Form";
import { plural } from "../ui/format";
import { Menu } from "../ui/Menu";
import { chooseTheme, useThemeChoice } from "../ui/theme";
import { toast, useAction } from "../ui/toast";
import { discardDrafts, useDrafts } from "../ui/useDraft";

const THEMES = [
  { value: "system", label: <Monitor role="img" aria-label="As the system" /> },
  { value: "light", label: <Sun role="img" aria-label="Light" /> },
  { value: "dark", label: <Moon role="img" aria-label="Dark" /> },
] as const;

async function logOut(): Promise<void> {
  await call(api.POST("/api/logout"));
  discardDrafts();
  setVisitor("not_logged_in");
}

async function changePassword(value: ReadField): Promise<void> {
  const body = { current_password: value("current_password"), password: newPassword(value) };
  await call(api.POST("/api/session/password", { body }));
  toast("Your password is changed.");
}

export function Account() {
  const { name, role, server_version } = useSession();
  const [dialog, setDialog] = useState<"password" | "logout" | null>(null);
  const [logout, unsaved] = [useAction(logOut), useDrafts().size];
  const close = () => setDialog(null);

  return (
    <div className="account">
      <div className="row">
        <Segmented label="Theme" options={[...THEMES]} value={useThemeChoice()} onChange={chooseTheme} />
        <small className="muted">v{server_version}</small>
      </div>
      <Menu
        label={`Your account, ${name}`}
        items={[
          { label: "Change password", icon: KeyRound, onSelect: () => setDialog("password") },
          {
            label: "Log out",
            icon: LogOut,
            onSelect: () => (unsaved ? setDialog("logout") : logout.mutate()),
          },
        ]}
      >
        <span className="avatar">{name?.[0]?.toUpperCase()}</span>
        <span className="account-name">
          {name} <small className="muted">{role}</small>
        </span>
        <ChevronsUpDown className="muted" />
      </Menu>
      {dialog === "password" && (
        <FormDialog
          title="Change your password"
          action="Change password"
          onSubmit={changePassword}
          onClose={close}
        >
          <Field
            label="Current password"
            name="current_password"
            type="password"
            autoComplete="current-password"
          />
          <NewPassword label="New password" />
          <p className="muted">You stay logged in here, and are logged out everywhere else.</p>
        </FormDialog>
      )}
      {dialog === "logout" && (
        <FormDialog title="Log out?" action="Discard and log out" danger onSubmit={logOut} onClose={close}>
          <p>This tab holds {plural(unsaved, "unsaved draft")}, which logging out discards.</p>
        </FormDialog>
      )}
    </div>
  );
}
