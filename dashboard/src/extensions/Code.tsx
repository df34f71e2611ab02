// The files beside the editor, and what is wrong with them below it.

import { FileX } from "lucide-react";
import { useState } from "react";
import { ApiError } from "../api/client";
import type { ExtensionDetail } from "../api/schema";
import { useCan } from "../api/session";
import { plural } from "../ui/format";
import { Restricted } from "../ui/Loaded";
import { Empty } from "../ui/Page";
import { Badge, Notice } from "../ui/Status";
import { useParams } from "../ui/useParams";
import { DiscardDraft } from "./draftDialogs";
import { setFileDrafts, useFileDrafts } from "./drafts";
import { FileList } from "./FileList";
import { FileView } from "./FileView";
import { RunErrors, useRunErrors } from "./RunErrors";
import { useFilesCheck, useSave } from "./saving";
import { checkInWords, Faults, ReadOnlyNote, shortPath } from "./status";

export function Code({ extension, onUpload }: { extension: ExtensionDetail; onUpload: () => void }) {
  const { name, files } = extension;
  const [param] = useParams();
  const [canCode, canRead] = [useCan("code"), useCan("operator")];
  const drafts = useFileDrafts(extension);
  const check = useFilesCheck(extension, canCode ? drafts : []);
  const save = useSave(name, drafts);
  const errors = useRunErrors(extension);
  const [isDiscarding, setDiscarding] = useState(false);

  const paths = [...new Set([...files, ...drafts].map(({ path }) => path))];
  const path =
    paths.find((path) => path === param("file")) ?? files.find((file) => file.is_main)?.path ?? paths[0];
  const hasDrafts = drafts.length > 0;
  // A run-time error's line is one of the version that runs, so it fits only while that is what is shown.
  const isWhatRuns = [extension, ...extension.running].every(
    ({ version }) => version === extension.files_version,
  );
  const runFaults = isWhatRuns && !hasDrafts ? (errors ?? []) : [];
  const faults = hasDrafts ? (check.found?.faults ?? []) : extension.faults;
  const refusal =
    save.error instanceof ApiError && hasDrafts && save.error.faults.length > 0 ? save.error : null;
  const submit = (force: boolean) => hasDrafts && !save.isPending && save.mutate(force);

  const controls = canCode && (
    <>
      <span className="muted" role="status">
        {hasDrafts
          ? checkInWords(check)
          : !!errors?.length && <Badge tone="error">{plural(errors.length, "error")} in rooms</Badge>}
      </span>
      {hasDrafts && (
        <button className="small" onClick={() => setDiscarding(true)}>
          Discard
        </button>
      )}
      <button
        className="small primary"
        aria-disabled={!hasDrafts || save.isPending}
        title="Ctrl-S"
        onClick={() => submit(false)}
      >
        {drafts.length > 1 ? `Save ${drafts.length} files` : "Save"}
      </button>
    </>
  );
  const notice = refusal && (
    <Notice
      tone="error"
      action={
        <button className="small" onClick={() => submit(true)}>
          Save anyway
        </button>
      }
    >
      Not saved, because it would not load.
      <Faults faults={refusal.faults} />
    </Notice>
  );

  return (
    <>
      <div className="stack">
        <div className="card ext-bench">
          <FileList {...{ extension, drafts, onUpload }} faults={[...faults, ...runFaults]} current={path} />
          <div className="ext-file">
            <Restricted to="operator">
              {path === undefined ? (
                <Empty icon={FileX} title="It has no file that can be read" />
              ) : (
                <FileView
                  key={path}
                  {...{ extension, path, drafts, controls, notice }}
                  faults={[...faults, ...runFaults].filter(({ file }) => file === path)}
                  isSaving={save.isPending}
                  onEdit={() => save.isError && save.reset()}
                  onSave={() => submit(false)}
                />
              )}
            </Restricted>
          </div>
        </div>
        {hasDrafts && !refusal && faults.length > 0 && (
          <Notice tone="warn">
            With the unsaved changes it would not load.
            <Faults faults={faults} />
          </Notice>
        )}
        {canRead && !canCode && <ReadOnlyNote />}
      </div>
      <RunErrors name={name} errors={errors} />
      {isDiscarding && (
        <DiscardDraft
          name={drafts.map(({ path }) => shortPath(path)).join(", ")}
          onDiscard={() => setFileDrafts(name, [])}
          onClose={() => setDiscarding(false)}
        />
      )}
    </>
  );
}
