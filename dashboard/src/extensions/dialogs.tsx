// Creating, deleting and rolling back an extension.

import { useState } from "react";
import { useLocation } from "wouter";
import { api, call } from "../api/client";
import type { ExtensionDetail, ExtensionLanguage, KeptVersion } from "../api/schema";
import { FormDialog } from "../ui/Dialog";
import { Choices, Field, type ReadField } from "../ui/Form";
import { dateTime, plural } from "../ui/format";
import { extensionLink } from "../ui/links";
import { Notice } from "../ui/Status";
import { toast } from "../ui/toast";
import { setDraft } from "../ui/useDraft";
import { behaviourDraftKey, setFileDrafts, useDraftedBehaviours, useFileDrafts } from "./drafts";
import { SaveDialog } from "./SaveDialog";
import { announce } from "./saving";
import { zonesOf } from "./status";

const LANGUAGES: { value: ExtensionLanguage; label: string; hint: string }[] = [
  { value: "lua", label: "Lua", hint: "The Luau dialect. The faster of the two." },
  { value: "rhai", label: "Rhai", hint: "Reads like Rust and JavaScript. It has the same API." },
];

export function CreateExtension({ onClose }: { onClose: () => void }) {
  const [, navigate] = useLocation();
  async function create(value: ReadField) {
    const body = {
      name: value("name").trim(),
      language: value("language") as ExtensionLanguage,
      folder: value("folder") !== "",
    };
    const { extension } = await call(api.POST("/api/extensions", { body }));
    navigate(extensionLink(extension.name));
  }
  return (
    <FormDialog title="New extension" action="Create" onSubmit={create} onClose={onClose}>
      <Field
        label="Name"
        name="name"
        maxLength={64}
        hint="Zones refer to it by this. It starts as a small guessing game."
      />
      <Choices label="Language" name="language" choices={LANGUAGES} defaultValue="lua" />
      <label className="ext-check">
        <input type="checkbox" name="folder" /> Give it a folder, for modules and data files
      </label>
    </FormDialog>
  );
}

interface Props {
  extension: ExtensionDetail;
  onClose: () => void;
}

export function DeleteExtension({ extension, onClose }: Props) {
  const [, navigate] = useLocation();
  const [files_version] = useState(extension.files_version ?? undefined);
  const [{ name }, zones, drafts] = [extension, zonesOf(extension), useFileDrafts(extension)];
  const behaviours = useDraftedBehaviours(name);
  async function remove() {
    const { set_aside } = await call(
      api.DELETE("/api/extensions/{name}", { params: { path: { name }, query: { files_version } } }),
    );
    setFileDrafts(name, []);
    behaviours.forEach((behaviour) => setDraft(behaviourDraftKey(name, behaviour), undefined));
    toast(
      set_aside
        ? `Deleted ${name}. Its folder held other files too, and is now ${set_aside}.`
        : `Deleted ${name}.`,
    );
    navigate("/extensions");
  }
  return (
    <FormDialog title={`Delete ${name}?`} action="Delete" danger onSubmit={remove} onClose={onClose}>
      <p>
        Its files leave the game folder. They stay in its history, from where it can be brought back.
        {drafts.length + behaviours.length > 0 && " Your unsaved changes do not."}
      </p>
      {zones.length > 0 && (
        <Notice tone="warn">
          It is in use in {zones.join(", ")}. Open rooms play on with the code that they have, but no new one
          can open.
        </Notice>
      )}
    </FormDialog>
  );
}

export function RollBack({ extension, to, onClose }: Props & { to: KeptVersion }) {
  const [files_version] = useState(extension.files_version);
  const { name, running } = extension;
  const rooms = running.reduce((sum, used) => sum + used.rooms, 0);
  const [action, did] =
    files_version === null ? ["Bring back", "Brought back"] : ["Roll back", "Rolled back"];
  async function rollBack(force: boolean) {
    const body = { version: to.version, files_version, force };
    announce(
      did,
      await call(api.POST("/api/extensions/{name}/roll-back", { params: { path: { name } }, body })),
    );
  }
  return (
    <SaveDialog title={`${action} ${name}?`} action={action} onSubmit={rollBack} onClose={onClose}>
      <p>
        Its files become those of version <span className="mono">{to.version}</span>, from {dateTime(to.time)}
        .{files_version !== null && " What they are now stays in the history."}
      </p>
      {rooms > 0 && <p>It runs in {plural(rooms, "room")}. Their players and their data stay as they are.</p>}
    </SaveDialog>
  );
}
