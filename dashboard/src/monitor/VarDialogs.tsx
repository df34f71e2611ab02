// Adds, edits and deletes a var of a room or of a member. What has changed meanwhile is not overwritten unasked.

import { useState } from "react";

import { $api, api, ApiError, call, refuseField } from "../api/client";
import { Dialog, FormDialog } from "../ui/Dialog";
import { Field, Form, type ReadField, TextField } from "../ui/Form";
import { Loaded } from "../ui/Loaded";
import { Notice } from "../ui/Status";
import { pathText, type Path } from "../value/json";
import { parseTyped } from "../value/parse";
import { preview } from "../value/spell";

export interface Vars {
  room: string;
  /** For a member's vars instead of the room's. */
  user?: string;
}

interface Props {
  vars: Vars;
  path: Path;
  isDeleting?: boolean;
  onClose: () => void;
}

const isChanged = (error: unknown) => error instanceof ApiError && error.field === "expected";

function put({ room, user }: Vars, path: Path, value: unknown, expected: unknown) {
  const body = { user, path, value, expected };
  return call(api.PUT("/api/rooms/{room}/vars", { params: { path: { room } }, body }));
}

function ValueField({ text }: { text?: string }) {
  return (
    <TextField
      label="Value"
      name="value"
      className="mono"
      spellCheck={false}
      autoCapitalize="none"
      autoFocus={text !== undefined}
      rows={Math.min(14, (text ?? "").split("\n", 14).length + 2)}
      defaultValue={text}
      hint="JSON, so text goes in double quotes. The script and the members see it at once; no handler runs."
      onKeyDown={({ key, ctrlKey, metaKey, currentTarget }) => {
        if (key === "Enter" && (ctrlKey || metaKey)) currentTarget.form?.requestSubmit();
      }}
    />
  );
}

export function AddVar({ vars, onClose }: Omit<Props, "path">) {
  async function add(field: ReadField) {
    const value = parseTyped("value", field("value"));
    if (value === null)
      refuseField("value", "A var that is null is absent, so there would be nothing to add.");
    await put(vars, [field("path")], value, null).catch((error: unknown) => {
      if (isChanged(error)) refuseField("path", "There is a var of that name already.");
      throw error;
    });
  }
  return (
    <FormDialog title="Add a var" action="Add" onSubmit={add} onClose={onClose}>
      <Field label="Name" name="path" />
      <ValueField />
    </FormDialog>
  );
}

/** Reads the var anew, since the page may hold only the start of it. */
export function ChangeVar(props: Props) {
  const { vars, path, isDeleting, onClose } = props;
  const query = $api.useQuery(
    "get",
    "/api/rooms/{room}/vars",
    { params: { path: { room: vars.room }, query: { user: vars.user, path: JSON.stringify(path) } } },
    { structuralSharing: false, refetchInterval: false, refetchOnWindowFocus: false },
  );
  const name = pathText(["vars", ...path]);
  return (
    <Dialog title={isDeleting ? `Delete ${name}?` : `Edit ${name}`} onClose={onClose}>
      <Loaded query={query}>
        {({ value }) => <ChangeForm {...props} now={value} reread={query.refetch} />}
      </Loaded>
    </Dialog>
  );
}

function ChangeForm(props: Props & { now: unknown; reread: () => Promise<unknown> }) {
  const { vars, path, isDeleting, now, reread, onClose } = props;
  const [opened] = useState(now);
  // After one conflict the admin may insist, since a var that changes at every tick would never match.
  const [isForced, setForced] = useState(false);
  if (opened === null && typeof path.at(-1) === "string") {
    return <Notice tone="warn">That var is no longer there.</Notice>;
  }

  async function change(field: ReadField) {
    const expected = isForced ? undefined : opened;
    try {
      if (!isDeleting) return await put(vars, path, parseTyped("value", field("value")), expected);
      const request = { params: { path: { room: vars.room } }, body: { user: vars.user, path, expected } };
      await call(api.POST("/api/rooms/{room}/vars/delete", request));
    } catch (error) {
      if (isChanged(error)) await reread().then(() => setForced(true));
      throw error;
    }
  }
  const action = `${isDeleting ? "Delete" : "Save"}${isForced ? " anyway" : ""}`;
  return (
    <Form
      action={action}
      danger={isDeleting || isForced}
      onSubmit={change}
      onDone={onClose}
      onCancel={onClose}
    >
      {isDeleting ? (
        <p>The script may count on it being there.</p>
      ) : (
        <ValueField text={JSON.stringify(opened, null, 2)} />
      )}
      {(isDeleting || isForced) && (
        <p>
          It is now <code>{preview(now, 200)}</code>
        </p>
      )}
    </Form>
  );
}
