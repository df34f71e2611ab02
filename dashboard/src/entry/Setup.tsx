// The first visit: the link that the server printed lets its holder make the admin account.

import { useLocationProperty } from "wouter/use-browser-location";
import { api, call } from "../api/client";
import { setVisitor } from "../api/queries";
import { Field, Form, type ReadField } from "../ui/Form";
import { Door } from "./Door";
import { NewPassword, newPassword } from "./NewPassword";

export function Setup() {
  const token = useLocationProperty(() => location.hash.slice(1));

  async function setUp(value: ReadField) {
    const body = { token, name: value("name").trim(), password: newPassword(value) };
    setVisitor(await call(api.POST("/api/setup", { body })));
  }

  if (!token) {
    return (
      <Door title="Open your setup link">
        <p className="muted">
          This server has no admin account yet. When it started, it printed a one-time link to its terminal:
        </p>
        <code className="sample">{location.origin}/setup#…</code>
        <p className="muted">
          Open that link to set a password. If it is lost, restart the server for a new one.
        </p>
      </Door>
    );
  }
  return (
    <Door title="Set your password">
      <p className="muted">This makes the server’s first owner. The link works only once.</p>
      <Form action="Create account" onSubmit={setUp}>
        <Field label="Name" name="name" autoComplete="username" defaultValue="admin" />
        <NewPassword label="Password" autoFocus />
      </Form>
    </Door>
  );
}
