// Making, copying, pausing and deleting a whole zone.

import { useState } from "react";
import { useLocation } from "wouter";
import { api, call } from "../api/client";
import type { NewZoneFile, ZoneDocument } from "../api/schema";
import { CodeEditor } from "../editor/CodeEditor";
import { FormDialog } from "../ui/Dialog";
import { Choices, Field, TextField } from "../ui/Form";
import { plural } from "../ui/format";
import { zoneLink } from "../ui/links";
import { toast } from "../ui/toast";
import { forZone, useUnsaved } from "./document";
import { Review } from "./Review";

export interface ZoneDialogProps {
  zone: ZoneDocument;
  onClose: () => void;
}

const STARTS = [
  { value: "empty", label: "An empty zone", hint: "Add rooms and scripts afterwards." },
  {
    value: "lobby",
    label: "A lobby",
    hint: "One room with no script, where players can chat and relay messages.",
  },
  { value: "toml", label: "TOML", hint: "Paste a zone file." },
];

export function NameField({ defaultValue, hint = "" }: { defaultValue?: string; hint?: string }) {
  const rule = "Letters, digits, spaces, _ and -.";
  return (
    <Field label="Name" name="name" maxLength={64} defaultValue={defaultValue} hint={`${hint} ${rule}`} />
  );
}

function useCreate() {
  const [, navigate] = useLocation();
  return async (body: NewZoneFile) => {
    const { name } = await call(api.POST("/api/zone-files", { body: { ...body, name: body.name.trim() } }));
    toast(`Created the zone ${name}.`);
    navigate(zoneLink(name));
  };
}

export function NewZone({ onClose }: { onClose: () => void }) {
  const create = useCreate();
  const [start, setStart] = useState("empty");
  const [pasted, setPasted] = useState("");
  const toml = { lobby: "[rooms.lobby]\n", toml: pasted }[start];
  return (
    <FormDialog
      title="New zone"
      action="Create zone"
      onClose={onClose}
      onSubmit={(value) => create({ name: value("name"), toml })}
    >
      <NameField hint="Clients log in with it." />
      <Choices label="Start with" name="start" choices={STARTS} defaultValue="empty" onChange={setStart} />
      {start === "toml" && (
        <CodeEditor label="Zone file" language="toml" value={pasted} onChange={setPasted} minLines={6} />
      )}
    </FormDialog>
  );
}

export function DuplicateZone({ zone, onClose }: ZoneDialogProps) {
  const create = useCreate();
  return (
    <FormDialog
      title={`Duplicate ${zone.name}`}
      action="Duplicate"
      onClose={onClose}
      onSubmit={(value) => create({ name: value("name"), copy_of: zone.name })}
    >
      <p>The new zone gets a copy of the file, and none of the players or stored data.</p>
      <NameField defaultValue={`${zone.name}-copy`} />
    </FormDialog>
  );
}

export function Maintenance({ zone, onClose }: ZoneDialogProps) {
  const [isOn] = useState(zone.state === "maintenance");
  const begin = (message: string) =>
    api.PUT("/api/zone-files/{zone}/maintenance", { ...forZone(zone.name), body: { message } });
  return (
    <FormDialog
      title={isOn ? "Maintenance message" : `Close ${zone.name} for maintenance?`}
      action={isOn ? "Save" : "Begin maintenance"}
      onClose={onClose}
      onSubmit={(value) => begin(value("message").trim())}
    >
      <p>
        New logins are refused, apart from the playground's. Nobody is put out ({plural(zone.users, "player")}{" "}
        online).
      </p>
      <TextField
        label="Message"
        name="message"
        required={false}
        maxLength={500}
        defaultValue={zone.maintenance ?? ""}
        placeholder="We are back at noon."
        hint="For those who try to log in. Without one, they get a standard sentence."
      />
    </FormDialog>
  );
}

export function DisableZone(props: ZoneDialogProps) {
  const { name } = props.zone;
  const edits = [{ op: "set" as const, path: ["enabled"], value: false }];
  return (
    <Review
      {...props}
      change={{ edits }}
      title={`Disable ${name}?`}
      action="Disable"
      done={`Disabled ${name}.`}
    />
  );
}

export function DeleteZone(props: ZoneDialogProps) {
  const { name, file } = props.zone;
  const [, navigate] = useLocation();
  const { discard } = useUnsaved(name);
  function leave() {
    discard();
    navigate("/zones");
  }
  return (
    <Review
      {...props}
      change={{ delete: true }}
      title={`Delete ${name}?`}
      action="Delete zone"
      done={`Deleted ${name}.`}
      danger
      onSaved={leave}
    >
      <p>
        This deletes <code>{file}</code>, and cannot be undone. To keep the file, disable the zone instead.
      </p>
    </Review>
  );
}
