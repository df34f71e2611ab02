// One file in the editor. It follows other people's changes, unless there is a draft: then that is a conflict.

import { FileArchive, Pencil, Trash2 } from "lucide-react";
import { type ReactNode, useEffect, useState } from "react";
import type { ExtensionDetail } from "../api/schema";
import { useCan } from "../api/session";
import { CodeEditor } from "../editor/CodeEditor";
import type { LineFault } from "../editor/faults";
import { languageOf } from "../editor/languages";
import { bytes } from "../ui/format";
import { Loaded } from "../ui/Loaded";
import { Menu } from "../ui/Menu";
import { Empty } from "../ui/Page";
import { Notice } from "../ui/Status";
import { useParams } from "../ui/useParams";
import { useCompletion } from "./completion";
import { CompareDraft } from "./draftDialogs";
import { type FileDraft, replaced, setFileDrafts } from "./drafts";
import { DeleteFile, RenameFile } from "./fileDialogs";
import { useFileText } from "./saving";
import { shortPath } from "./status";

interface Props {
  extension: ExtensionDetail;
  path: string;
  drafts: FileDraft[];
  faults: LineFault[];
  controls: ReactNode;
  notice: ReactNode;
  isSaving: boolean;
  onEdit: () => void;
  onSave: () => void;
}

export function FileView({
  extension,
  path,
  drafts,
  faults,
  controls,
  notice,
  isSaving,
  onEdit,
  onSave,
}: Props) {
  const { name, files } = extension;
  const [param, setParams] = useParams();
  const [dialog, setDialog] = useState<"rename" | "delete" | "compare" | null>(null);
  const [canCode, language] = [useCan("code"), languageOf(path)];
  const complete = useCompletion(language);

  const listed = files.find((file) => file.path === path);
  const query = useFileText(name, path, listed?.revision);
  const saved = listed && query.data;
  const draft = drafts.find((draft) => draft.path === path);
  const put = (next?: FileDraft) => setFileDrafts(name, replaced(drafts, path, next));
  const isKnown = !listed || saved !== undefined;
  const isConflict = draft !== undefined && isKnown && !isSaving && draft.revision !== saved?.revision;

  // Whether by undoing, or because the same was saved elsewhere, a draft may come to differ in nothing.
  const isNeedless = !isSaving && draft !== undefined && draft.text === saved?.text;
  useEffect(() => {
    if (isNeedless) put();
  });

  function edit(text: string) {
    put({
      path,
      text,
      revision: (draft ?? saved)?.revision,
      isMain: draft?.isMain ?? listed?.is_main ?? false,
    });
    onEdit();
  }

  const text = draft?.text ?? saved?.text;
  const close = () => setDialog(null);
  return (
    <>
      <div className="ext-bar">
        <span className="mono ext-grow">{path}</span>
        {controls}
        <Menu
          label={`Actions for ${shortPath(path)}`}
          items={
            canCode && listed && (files.length > 1 || !listed.is_main)
              ? [
                  { label: "Rename", icon: Pencil, onSelect: () => setDialog("rename") },
                  { label: "Delete file", icon: Trash2, danger: true, onSelect: () => setDialog("delete") },
                ]
              : []
          }
        />
      </div>
      {notice}
      {isConflict && (
        <Notice
          tone="warn"
          action={
            <button className="small" onClick={() => setDialog("compare")}>
              Compare
            </button>
          }
        >
          Someone else has {saved ? "changed" : "deleted"} this file since you began. Compare the two before
          you save.
        </Notice>
      )}
      {typeof text === "string" ? (
        // The line leaves the URL with the focus, so that following the same link again goes there again.
        <div
          className="ext-editor"
          onBlur={() => param("line") && document.hasFocus() && setParams({ line: null })}
        >
          <CodeEditor
            label={shortPath(path)}
            value={text}
            onChange={canCode ? edit : undefined}
            onSubmit={onSave}
            goToLine={[path, ""].includes(param("file")) ? Number(param("line")) : undefined}
            memoryKey={path}
            minLines={18}
            {...{ language, faults, complete }}
          />
        </div>
      ) : (
        <Loaded query={query}>
          {(file) => (
            <Empty icon={FileArchive} title="This file cannot be shown">
              It is not UTF-8 text, or it is too long for the editor ({bytes(file.bytes)}). Uploading a file
              of the same name replaces it.
            </Empty>
          )}
        </Loaded>
      )}
      {dialog === "rename" && listed && (
        <RenameFile {...{ extension, drafts }} file={listed} onClose={close} />
      )}
      {dialog === "delete" && listed && (
        <DeleteFile {...{ extension, drafts }} file={listed} onClose={close} />
      )}
      {dialog === "compare" && draft && (
        <CompareDraft
          name={shortPath(path)}
          noun="file"
          mine={draft.text}
          theirs={saved?.text ?? ""}
          language={language}
          onKeep={() => put({ ...draft, revision: saved?.revision })}
          onDiscard={() => put()}
          onClose={close}
        />
      )}
    </>
  );
}
