// A draft of an entry's value. Once the stored value has moved on, it is shown beside the draft.

import { useMutation } from "@tanstack/react-query";
import { hasCode } from "../api/client";
import type { StoredEntry } from "../api/schema";
import { CodeEditor } from "../editor/CodeEditor";
import { Notice } from "../ui/Status";
import { toast } from "../ui/toast";
import { explain, ValueField } from "./ValueField";

export interface Draft {
  text: string;
  /** Of the value that the draft began as. */
  revision: string;
}

interface Props {
  draft: Draft;
  stored: StoredEntry | null;
  onChange: (text: string) => void;
  onSave: (text: string, revision: string | undefined) => Promise<void>;
  onDiscard: () => void;
}

export function EntryEditor({ draft, stored, onChange, onSave, onDiscard }: Props) {
  const { mutate, error, isPending } = useMutation({
    mutationFn: (revision: string | undefined) => onSave(draft.text, revision),
    onSuccess: () => toast("Saved."),
  });
  const isStale = stored?.revision !== draft.revision;
  const save = (revision: string | undefined) => isPending || mutate(revision);

  return (
    <div className="card padded form">
      <div className="columns">
        <div className="stack data-value">
          <strong>Your draft</strong>
          <ValueField
            takesFocus
            text={draft.text}
            {...{ onChange, error }}
            onSubmit={() => save(draft.revision)}
          />
        </div>
        {isStale && stored && (
          <div className="stack data-value">
            <strong>Stored now</strong>
            <CodeEditor label="Stored now" language="json" value={stored.text} minLines={10} />
          </div>
        )}
      </div>
      {error && (
        <Notice tone="error">
          {hasCode(error, "conflict") ? `Nothing was saved. ${error.message}` : explain(error)}
        </Notice>
      )}
      <div className="form-buttons">
        <button type="button" onClick={onDiscard}>
          Discard draft
        </button>
        <button
          type="button"
          className="primary"
          aria-disabled={isPending || isStale}
          onClick={() => save(draft.revision)}
        >
          Save
        </button>
      </div>
      {/* Below "Save", so that its button cannot appear under a pointer that is on its way there. */}
      {isStale && (
        <Notice
          tone="warn"
          action={
            <button
              type="button"
              className="danger"
              aria-disabled={isPending}
              onClick={() => save(stored?.revision)}
            >
              {stored ? "Replace it with the draft" : "Create it again"}
            </button>
          }
        >
          {stored
            ? "The stored value has changed since you began. Carry over what you want to keep."
            : "The entry has been deleted since you began."}
        </Notice>
      )}
    </div>
  );
}
