// The login screen.

import { api, call } from "../api/client";
import { setVisitor } from "../api/queries";
import { Field, Form, type ReadField } from "../ui/Form";
import { Door } from "./Door";

async function logIn(value: ReadField) {
  const body = { name: value("name").trim(), password: value("password") };
  setVisitor(await call(api.POST("/api/login", { body })));
}

export function Login() {
  return (
    <Door title="Log in">
      <p className="muted">Use your admin account on this server.</p>
      <Form action="Log in" onSubmit={logIn}>
        <Field label="Name" name="name" autoComplete="username" autoFocus />
        <Field label="Password" name="password" type="password" autoComplete="current-password" />
      </Form>
      <small className="muted">
        Forgotten? An owner can set a new password, and so can <code>innkeep admin reset-password</code> on
        the server.
      </small>
    </Door>
  );
}
