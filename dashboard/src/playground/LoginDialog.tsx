// Asks who a test player is: a guest or an account, and their login data.

import { useState } from "react";

import { FormDialog } from "../ui/Dialog";
import { Choices, Field, type ReadField, TextField } from "../ui/Form";
import { parseTyped } from "../value/parse";
import type { Login } from "./player";

interface Props {
  title: string;
  login: Login;
  onLogin: (login: Login) => void;
  onClose: () => void;
}

type Kind = "guest" | "register" | "account";

const KINDS: { value: Kind; label: string; hint: string }[] = [
  { value: "guest", label: "A guest", hint: "Has a new id at every login." },
  { value: "register", label: "A new account", hint: "It is real, and stays until it is deleted." },
  { value: "account", label: "An existing account", hint: "Takes over, if it is logged in elsewhere." },
];

function kindOf({ register, password }: Login): Kind {
  if (register) return "register";
  return password === undefined ? "guest" : "account";
}

export function LoginDialog({ title, login, onLogin, onClose }: Props) {
  const [kind, setKind] = useState(kindOf(login));
  const isGuest = kind === "guest";
  function submit(value: ReadField) {
    const data = value("data").trim() === "" ? undefined : parseTyped("data", value("data"));
    const proof = isGuest ? {} : { password: value("proof"), register: kind === "register" };
    onLogin({ zone: login.zone, name: value("player").trim() || undefined, data, ...proof });
    return Promise.resolve();
  }
  return (
    <FormDialog {...{ title, onClose }} action="Connect" onSubmit={submit}>
      <Field
        label="Name"
        name="player"
        required={!isGuest}
        defaultValue={login.name}
        hint={`Real players in the zone see this one.${isGuest ? " Without a name, the server picks one." : ""}`}
        onFocus={(event) => event.target.select()}
      />
      <Choices label="As" name="kind" choices={KINDS} defaultValue={kindOf(login)} onChange={setKind} />
      {/* Plain text, or a browser would fill in the admin's own password, or offer to replace it. */}
      {!isGuest && (
        <Field label="Password" name="proof" defaultValue={login.password} hint="It shows in the frames." />
      )}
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
