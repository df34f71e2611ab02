// Asks for a test player's name and login data.

import { FormDialog } from "../ui/Dialog";
import { Field, TextField } from "../ui/Form";
import { parseTyped } from "../value/parse";
import type { Login } from "./player";

interface Props {
  title: string;
  login: Login;
  onLogin: (login: Login) => void;
  onClose: () => void;
}

export function LoginDialog({ title, login, onLogin, onClose }: Props) {
  function submit(value: (field: string) => string) {
    const data = value("data").trim() === "" ? undefined : parseTyped("data", value("data"));
    onLogin({ zone: login.zone, name: value("player").trim() || undefined, data });
    return Promise.resolve();
  }
  return (
    <FormDialog {...{ title, onClose }} action="Connect" onSubmit={submit}>
      <Field
        label="Name"
        name="player"
        required={false}
        defaultValue={login.name}
        hint="Real players in the zone see this one. Without a name, the server picks one."
        onFocus={(event) => event.target.select()}
      />
      <TextField
        label="Login data"
        name="data"
        className="mono"
        required={false}
        spellCheck={false}
        defaultValue={JSON.stringify(login.data, null, 2)}
        hint="Optional JSON, for on_login in the zone’s script."
      />
    </FormDialog>
  );
}
