// Adding, renaming and deleting one file of an extension.

import { ApiError } from "../api/client";
import type { ExtensionChange, ExtensionDetail, ExtensionFile } from "../api/schema";
import { languageOf } from "../editor/languages";
import { Field, type ReadField } from "../ui/Form";
import { useParams } from "../ui/useParams";
import { type FileDraft, replaced, setFileDrafts } from "./drafts";
import { SaveDialog } from "./SaveDialog";
import { announce, changeFiles } from "./saving";
import { shortPath } from "./status";

/** The least that loads. */
const FIRST_TEXT = { lua: "return {}\n", json: "{}\n", rhai: "", toml: "", text: "" };

interface Props {
  extension: ExtensionDetail;
  onClose: () => void;
}

type FileProps = Props & { file: ExtensionFile; drafts: FileDraft[] };

function pathIn({ name, files }: ExtensionDetail, within: string): string {
  const folder = files.map(({ path }) => /^extensions\/[^/]+\//.exec(path)?.[0]).find(Boolean);
  return (folder ?? `extensions/${name}/`) + within.trim();
}

/** What does not load already is not held back by that. A refused path is shown at the field `path`. */
async function change(
  { name, status }: ExtensionDetail,
  did: string,
  change: ExtensionChange,
  force: boolean,
) {
  try {
    announce(did, await changeFiles(name, [change], force || status !== "loaded"));
  } catch (error) {
    const isOfPath = error instanceof ApiError && /\.(path|to)$/.test(error.field ?? "");
    throw isOfPath ? new ApiError({ code: error.code, message: error.message, field: "path" }) : error;
  }
}

export function AddFile({ extension, onClose }: Props) {
  const [, setParams] = useParams();
  async function add(force: boolean, value: ReadField) {
    const path = pathIn(extension, value("path"));
    await change(extension, "Added", { op: "write", path, text: FIRST_TEXT[languageOf(path)] }, force);
    setParams({ file: path, line: null }, { push: true });
  }
  const hint = `A module such as rules.${extension.language ?? "lua"}, or data such as maps/cave.json.`;
  const lone = extension.files.find(({ path }) => path.split("/").length === 2);
  return (
    <SaveDialog title="New file" action="Add file" onSubmit={add} onClose={onClose}>
      <Field label="Path" name="path" hint={hint} />
      {lone && (
        <p className="muted">
          The extension gets a folder, and {shortPath(lone.path)} becomes the main script in it.
        </p>
      )}
    </SaveDialog>
  );
}

export function RenameFile({ extension, file: { path, revision }, drafts, onClose }: FileProps) {
  const [, setParams] = useParams();
  async function rename(force: boolean, value: ReadField) {
    const to = pathIn(extension, value("path"));
    await change(extension, "Renamed", { op: "rename", path, to, revision }, force);
    setFileDrafts(
      extension.name,
      drafts.map((draft) => (draft.path === path ? { ...draft, path: to, isMain: false } : draft)),
    );
    setParams({ file: to, line: null });
  }
  return (
    <SaveDialog title={`Rename ${shortPath(path)}`} action="Rename" onSubmit={rename} onClose={onClose}>
      <Field
        label="Path"
        name="path"
        defaultValue={shortPath(path)}
        hint="Scripts that name this file are not changed."
      />
    </SaveDialog>
  );
}

export function DeleteFile({ extension, file: { path, revision }, drafts, onClose }: FileProps) {
  const [, setParams] = useParams();
  async function remove(force: boolean) {
    await change(extension, "Deleted", { op: "delete", path, revision }, force);
    setFileDrafts(extension.name, replaced(drafts, path));
    setParams({ file: null, line: null });
  }
  return (
    <SaveDialog
      title={`Delete ${shortPath(path)}?`}
      action="Delete"
      danger
      onSubmit={remove}
      onClose={onClose}
    >
      <p>What was saved of it stays in the extension&apos;s history.</p>
    </SaveDialog>
  );
}
