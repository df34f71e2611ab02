// What is out of the ordinary about a zone, above whichever of its pages is open.

import { SearchX } from "lucide-react";
import { Link } from "wouter";
import { api } from "../api/client";
import type { ZoneDocument } from "../api/schema";
import { useCan } from "../api/session";
import { Empty, Section } from "../ui/Page";
import { Notice } from "../ui/Status";
import { useAction } from "../ui/toast";
import { commit, forZone, partLink, useUnsaved } from "./document";
import { Faults } from "./Faults";

function partName([tab = "", room, , stream]: string[]): string {
  if (stream !== undefined) return `the stream ${stream} of ${room}`;
  return room ?? (tab === "toml" ? "the TOML" : `the ${tab}`);
}

interface Props {
  zone: ZoneDocument;
  /** The one that is open. */
  part: string[];
  onEditMessage?: () => void;
}

export function Notices({ zone, part, onEditMessage }: Props) {
  const { name, state, revision } = zone;
  const isOperator = useCan("operator");
  const unsaved = useUnsaved(name).drafts.filter((draft) => isOperator && draft.part.join() !== part.join());
  const reopen = useAction(
    () => api.DELETE("/api/zone-files/{zone}/maintenance", forZone(name)),
    "Maintenance has ended.",
  );
  const enable = useAction(
    () => commit(name, revision, { edits: [{ op: "remove", path: ["enabled"] }] }),
    `Enabled ${name}.`,
  );

  const maintenanceActions = isOperator && (
    <>
      {onEditMessage && <button onClick={onEditMessage}>Edit message</button>}
      <button onClick={() => reopen.mutate()}>End maintenance</button>
    </>
  );
  const consequence =
    state === "broken" ? "The zone cannot start." : "Edits to the file do not apply until it is mended.";
  return (
    <div className="stack zones-notices">
      <Faults title={consequence} faults={zone.faults} linked />
      {isOperator && zone.obstacle && (
        <Notice tone="warn">This file cannot be changed from here: {zone.obstacle}</Notice>
      )}
      {state === "maintenance" && (
        <Notice tone="warn" action={maintenanceActions}>
          <strong>Closed to new logins.</strong> {zone.maintenance && <q>{zone.maintenance}</q>}
        </Notice>
      )}
      {state === "disabled" && (
        <Notice action={isOperator && <button onClick={() => enable.mutate()}>Enable</button>}>
          <strong>This zone is disabled.</strong> Nobody can log in. Its file and its stored data are kept.
        </Notice>
      )}
      {unsaved.map(({ part }) => (
        <Notice
          key={part.join()}
          tone="info"
          action={
            <Link className="button" href={partLink(name, part)}>
              Go to them
            </Link>
          }
        >
          You have unsaved changes to {partName(part)}.
        </Notice>
      ))}
    </div>
  );
}

/** For a zone with no file. `lastText` is what the file held, if it was there when the page opened. */
export function Gone({ name, lastText }: { name: string; lastText?: string | null }) {
  const { drafts, discard } = useUnsaved(name);
  const isOperator = useCan("operator");
  const works = isOperator
    ? drafts.map(({ part, draft }) => ({ part, ...(draft as { typed: unknown; toml: string }) }))
    : [];
  const toml = lastText ?? works[0]?.toml;
  const restore = useAction(() => api.POST("/api/zone-files", { body: { name, toml } }), `Restored ${name}.`);
  const actions = (
    <>
      {toml !== undefined && <button onClick={() => restore.mutate()}>Restore the file</button>}
      <Link className="button" href="/zones">
        All zones
      </Link>
    </>
  );
  return (
    <>
      <div className="card">
        <Empty icon={SearchX} title="There is no such zone" action={actions}>
          Its file may have been deleted or renamed.
        </Empty>
      </div>
      {works.map(({ part, typed }) => (
        <Section
          key={part.join()}
          title={`Your unsaved changes to ${partName(part)}`}
          controls={<button onClick={discard}>Discard all</button>}
          padded
        >
          <pre>{typeof typed === "string" ? typed : JSON.stringify(typed, null, 2)}</pre>
        </Section>
      ))}
    </>
  );
}
