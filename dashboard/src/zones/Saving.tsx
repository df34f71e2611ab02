// Takes unsaved work on a zone to the server: the bar below it, and the review that the bar opens.

import type { ZoneDocument, ZoneFilePreview } from "../api/schema";
import { Ticks } from "../schema/Ticks";
import type { Change } from "./document";
import { NO_EFFECT, Review } from "./Review";
import { SaveBar } from "./SaveBar";

interface Props {
  zone: ZoneDocument;
  change: Change;
  preview?: ZoneFilePreview;
  /** Why it cannot be saved yet, as far as the page knows. */
  hindrance?: string;
  isReviewing: boolean;
  setReviewing: (isReviewing: boolean) => void;
  onDiscard: () => void;
}

export function Saving({ zone, change, preview, hindrance, isReviewing, setReviewing, onDiscard }: Props) {
  const fault = preview?.faults[0];
  const problem = hindrance ?? (fault && `Line ${fault.line}: ${fault.cause}`);
  const outcome = preview && (preview.impact[0]?.text ?? NO_EFFECT);
  const close = () => setReviewing(false);
  return (
    <>
      <SaveBar
        action="Review and save"
        onSave={hindrance ? undefined : () => setReviewing(true)}
        onDiscard={onDiscard}
      >
        <span className={problem && "error-text"}>
          <Ticks text={problem ?? outcome ?? "Checking…"} />
        </span>
      </SaveBar>
      {isReviewing && (
        <Review
          {...{ zone, change }}
          title={`Save ${zone.file}?`}
          action="Save"
          done={`Saved ${zone.file}.`}
          onSaved={() => {
            close();
            onDiscard();
          }}
          onClose={close}
        />
      )}
    </>
  );
}
