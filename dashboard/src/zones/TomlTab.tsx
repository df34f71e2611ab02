// A zone's file as text.

import { useState } from "react";
import type { ZoneDocument } from "../api/schema";
import { CodeEditor } from "../editor/CodeEditor";
import { useDraft } from "../ui/useDraft";
import { useParams } from "../ui/useParams";
import { Conflict } from "./Conflict";
import { draftKey, usePreview } from "./document";
import { Saving } from "./Saving";

/** What was typed, and the file that it was typed over. */
interface Draft {
  typed: string;
  revision: string;
  toml: string;
}

export function TomlTab({ zone }: { zone: ZoneDocument }) {
  const [param] = useParams();
  const key = draftKey(zone.name, ["toml"]);
  const [draft, setDraft] = useDraft<Draft>(key);
  const [isReviewing, setReviewing] = useState(false);
  const now = { revision: zone.revision, toml: zone.toml ?? "" };
  const base = draft ?? now;
  const isConflict = base.revision !== zone.revision;
  const change = { toml: draft?.typed ?? now.toml };
  const { preview } = usePreview(zone.name, base.revision, draft && !isConflict ? change : undefined);

  const hindrance = isConflict
    ? "The file has changed. Choose at the top of the page what to keep."
    : undefined;
  const discard = () => setDraft(undefined);
  const hold = (next: Draft) => setDraft(next.typed === next.toml ? undefined : next);
  return (
    <>
      {isConflict && !isReviewing && (
        <Conflict
          before={base.toml}
          theirs={now.toml}
          onKeep={() => hold({ ...now, typed: change.toml })}
          onDiscard={discard}
        >
          Your text replaces this version when you save, so first copy over what should stay.
        </Conflict>
      )}
      <CodeEditor
        label={zone.file}
        language="toml"
        value={change.toml}
        onChange={zone.obstacle ? undefined : (typed) => hold({ ...base, typed })}
        faults={draft ? preview?.faults : zone.faults}
        goToLine={Number(param("line")) || undefined}
        onSubmit={() => setReviewing(!!draft && !isConflict)}
        minLines={16}
        memoryKey={key}
      />
      {draft && (
        <Saving {...{ zone, change, preview, hindrance, isReviewing, setReviewing }} onDiscard={discard} />
      )}
    </>
  );
}
