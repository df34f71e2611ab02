// The login screen.

import { api } from "../api/client";
import { setVisitor } from "../api/queries";
import { Field, Form } from "../ui/Form";
import { Door } from "./Door";

async function logIn(value: (field: string) => string) {
  setVisitor(await api.login({ name: value("name").trim(), password: value("password") }));
}

export function Login() {
  return (
    <Door title="Log in">
      <p className="muted">Use this server’s admin account.</p>
      <Form action="Log in" onSubmit={logIn}>
        <Field label="Name" name="name" autoComplete="username" autoFocus />
        <Field label="Password" name="password" type="password" autoComplete="current-password" />
      </Form>
    </Door>
  );
}
