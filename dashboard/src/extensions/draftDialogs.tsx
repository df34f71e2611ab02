// Giving up a draft, and choosing between one and someone else's version: of a file or of a behaviour.

import { Diff } from "../editor/Diff";
import type { Language } from "../editor/languages";
import { Dialog, FormDialog } from "../ui/Dialog";

interface DiscardProps {
  /** What the draft is of. */
  name: string;
  onDiscard: () => void;
  onClose: () => void;
}

export function DiscardDraft({ name, onDiscard, onClose }: DiscardProps) {
  return (
    <FormDialog
      title="Discard the unsaved changes?"
      action="Discard"
      danger
      onSubmit={() => Promise.resolve(onDiscard())}
      onClose={onClose}
    >
      <p>What you changed in {name} will be gone.</p>
    </FormDialog>
  );
}

interface CompareProps extends DiscardProps {
  noun: "file" | "behaviour";
  mine: string;
  theirs: string;
  language: Language;
  onKeep: () => void;
}

export function CompareDraft({
  name,
  noun,
  mine,
  theirs,
  language,
  onKeep,
  onDiscard,
  onClose,
}: CompareProps) {
  const settle = (how: () => void) => () => {
    how();
    onClose();
  };
  return (
    <Dialog title={`Your ${name}, and the saved one`} wide onClose={onClose}>
      <div className="stack ext-compare">
        <p className="muted">
          Red is only in the saved {noun}, and green only in yours. If you keep yours, your next save replaces
          theirs, which stays in the history.
        </p>
        <Diff before={theirs} after={mine} language={language} />
        <div className="form-buttons">
          <button className="danger" onClick={settle(onDiscard)}>
            Discard mine
          </button>
          <button className="primary" onClick={settle(onKeep)}>
            Keep mine
          </button>
        </div>
      </div>
    </Dialog>
  );
}
