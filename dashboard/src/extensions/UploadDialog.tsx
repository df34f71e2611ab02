// Uploading files, as a new extension or into one that exists.

import { File, FolderOpen } from "lucide-react";
import { type ReactNode, useRef, useState } from "react";
import { useLocation } from "wouter";
import { api, call } from "../api/client";
import type { ExtensionDetail } from "../api/schema";
import { Field, type ReadField } from "../ui/Form";
import { bytes, count, plural } from "../ui/format";
import { extensionLink } from "../ui/links";
import { Badge } from "../ui/Status";
import { toast } from "../ui/toast";
import { base64Of, fromInput, MAX_BYTES, MAX_FILES, type Picked } from "./picking";
import { SaveDialog } from "./SaveDialog";
import { announce } from "./saving";
import { shortPath } from "./status";

const LISTED_FILES = 100;

interface Props {
  /** Without it, the files make a new extension. */
  into?: ExtensionDetail;
  picked: Picked;
  onPick: (picked: Picked) => void;
  onClose: () => void;
}

export function UploadDialog({ into, picked, onPick, onClose }: Props) {
  const { files } = picked;
  const [, navigate] = useLocation();
  const [files_version] = useState(into?.files_version);
  const [typedName, setTypedName] = useState<string>();
  const name = into?.name ?? typedName ?? nameFor(picked);
  const taken = new Set(into?.files.map(({ path }) => shortPath(path)));

  async function upload(force: boolean, value: ReadField) {
    if (files.length === 0) throw new Error("Choose the files to upload.");
    if (files.length > MAX_FILES) throw new Error(`An extension may hold ${count(MAX_FILES)} files at most.`);
    if (files.reduce((sum, { file }) => sum + file.size, 0) > MAX_BYTES) {
      throw new Error(`An extension's files may total ${bytes(MAX_BYTES)} at most.`);
    }
    const encoded = await Promise.all(
      files.map(async ({ path, file }) => ({ path, base64: await base64Of(file) })),
    );
    const body = { files: encoded, files_version, force, replace_all: value("replace_all") !== "" };
    const saved = await call(
      api.POST("/api/extensions/{name}/upload", { params: { path: { name: name.trim() } }, body }),
    );
    announce("Uploaded", saved);
    const { length } = saved.skipped;
    if (length > 0)
      toast(
        `Left out ${plural(length, "file")} that the server does not read, such as ${saved.skipped[0]}.`,
        "info",
      );
    if (!into) navigate(extensionLink(saved.extension.name));
  }

  return (
    <SaveDialog
      title={into ? `Upload to ${into.name}` : "Upload an extension"}
      action="Upload"
      onSubmit={upload}
      onClose={onClose}
    >
      <div className="ext-pick">
        <div className="row">
          <Picker onPick={onPick}>
            <File /> Choose files
          </Picker>
          <Picker onPick={onPick} folder>
            <FolderOpen /> Choose a folder
          </Picker>
        </div>
        <small className="muted">
          Or drop them here: one script, or a main.lua or main.rhai with its modules and data.
        </small>
      </div>
      {files.length > 0 && (
        <ul className="ext-picked" aria-label="Files to upload">
          {files.slice(0, LISTED_FILES).map(({ path, file }) => (
            <li key={path}>
              <span className="mono ext-grow">{path}</span>
              {taken.has(path) && <Badge tone="warn">Replaces</Badge>}
              <span className="muted">{bytes(file.size)}</span>
            </li>
          ))}
          {files.length > LISTED_FILES && (
            <li className="muted">and {count(files.length - LISTED_FILES)} more</li>
          )}
        </ul>
      )}
      {into ? (
        <label className="ext-check">
          <input type="checkbox" name="replace_all" /> Delete the extension&apos;s other files
        </label>
      ) : (
        <Field
          label="Name"
          name="name"
          maxLength={64}
          value={name}
          onChange={(event) => setTypedName(event.target.value)}
        />
      )}
    </SaveDialog>
  );
}

function nameFor({ folder, files }: Picked): string {
  const stems = files.flatMap(({ path }) => /^([^/]+)\.(?:luau?|rhai)$/.exec(path)?.[1] ?? []);
  return folder ?? (stems.length === 1 && stems[0] !== "main" ? stems[0]! : "");
}

function Picker({
  folder,
  onPick,
  children,
}: {
  folder?: boolean;
  onPick: (picked: Picked) => void;
  children: ReactNode;
}) {
  const input = useRef<HTMLInputElement>(null);
  return (
    <>
      <button type="button" onClick={() => input.current?.click()}>
        {children}
      </button>
      <input
        ref={input}
        type="file"
        hidden
        multiple
        {...(folder && { webkitdirectory: "" })}
        onChange={({ target }) => {
          onPick(fromInput(target.files));
          target.value = "";
        }}
      />
    </>
  );
}
