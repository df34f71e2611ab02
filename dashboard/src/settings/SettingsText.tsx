// innkeep.toml as text.

import type { ServerSettings } from "../api/schema";
import { CodeEditor } from "../editor/CodeEditor";
import { Ticks } from "../schema/Ticks";
import { useDraft } from "../ui/useDraft";
import { useParams } from "../ui/useParams";
import { Conflict } from "../zones/Conflict";
import { SaveBar } from "../zones/SaveBar";
import { useChange } from "./useChange";

type Draft = { typed: string; base: ServerSettings };

export function SettingsText({ settings }: { settings: ServerSettings }) {
  const [param] = useParams();
  const [draft, setDraft] = useDraft<Draft>("settings/toml");
  const { typed, base } = draft ?? { typed: settings.toml ?? "", base: settings };
  const isStale = base.revision !== settings.revision;
  const hold = (next: Draft) => setDraft(next.typed === (next.base.toml ?? "") ? undefined : next);
  const discard = () => setDraft(undefined);
  const { faults, unchecked, isSaving, save } = useChange(
    draft && !isStale ? { revision: base.revision, toml: typed } : undefined,
    discard,
  );

  return (
    <>
      {isStale && !isSaving && (
        <Conflict
          before={base.toml ?? ""}
          theirs={settings.toml ?? ""}
          onKeep={() => hold({ typed, base: settings })}
          onDiscard={discard}
        >
          Your text replaces this version when you save, so first copy over what should stay.
        </Conflict>
      )}
      <CodeEditor
        label="innkeep.toml"
        language="toml"
        value={typed}
        onChange={(typed) => hold({ typed, base })}
        faults={draft ? faults : settings.faults}
        goToLine={Number(param("line")) || undefined}
        onSubmit={save}
        minLines={16}
      />
      {draft && (
        <SaveBar action="Save" onSave={save} onDiscard={discard}>
          {unchecked ? (
            <span className="error-text">{unchecked}</span>
          ) : faults?.[0] ? (
            <span className="error-text">
              Line {faults[0].line}: <Ticks text={faults[0].cause} />
            </span>
          ) : (
            "Saving disconnects nobody."
          )}
        </SaveBar>
      )}
    </>
  );
}
