// One behaviour: its picture beside the keys of what is chosen, and what is wrong with it below.

import { FileCode, Plus, Redo2, Trash2, Undo2 } from "lucide-react";
import { useEffect, useEffectEvent, useRef, useState } from "react";
import { flushSync } from "react-dom";
import { useLocation } from "wouter";
import { ApiError } from "../api/client";
import type { BehaviourDetail, BehaviourFault, ExtensionDetail } from "../api/schema";
import { useCan } from "../api/session";
import { CompareDraft, DiscardDraft } from "../extensions/draftDialogs";
import { checkInWords, Faults, ReadOnlyNote, shortPath } from "../extensions/status";
import { sourceLink } from "../ui/links";
import { Menu } from "../ui/Menu";
import { Notice } from "../ui/Status";
import { outline, withNewState, withNewTransition, without } from "./changes";
import { Convert, DeleteBehaviour } from "./dialogs";
import { Findings } from "./Findings";
import { Graph, type Mark } from "./Graph";
import { behaviourLink } from "./links";
import type { Machine } from "./machine";
import { type Known, Panel } from "./Panel";
import { useWork, type Work } from "./useWork";

interface Props {
  extension: ExtensionDetail;
  name: string;
  /** Absent if the file is gone, and only a draft is left. */
  saved: BehaviourDetail | undefined;
  known: Known;
}

export function Editor({ extension, name, saved, known }: Props) {
  const canCode = useCan("code");
  const format = saved?.format ?? "toml";
  const canEdit = canCode && format === "toml";
  const work = useWork(extension, name, saved, canEdit);
  const { machine, chosen, change, save, hasDraft, findings } = work;
  const [dialog, setDialog] = useState<"discard" | "compare" | "convert" | "delete" | null>(null);
  const [, navigate] = useLocation();
  const bench = useRef<HTMLDivElement>(null);

  const marks = [
    ...findings.faults.map((fault) => markOf(machine, saved?.file, "error", fault)),
    ...findings.warnings.map((fault) => markOf(machine, saved?.file, "warn", fault)),
  ];
  const refused = save.error instanceof ApiError && hasDraft ? save.error.faults : [];
  const submit = (force: boolean) => hasDraft && !save.isPending && save.mutate(force);

  /** Draws the change at once, and moves the focus to where the work goes on. */
  function changeAndFocus(selector: string, ...made: Parameters<Work["change"]>) {
    flushSync(() => change(...made));
    const element = bench.current?.querySelector<HTMLElement>(selector);
    element?.focus();
    if (element instanceof HTMLInputElement) element.select();
  }
  const addState = () =>
    changeAndFocus(".behaviour-keys input", withNewState(machine), {
      choose: { kind: "state", index: machine.states.length },
    });
  const link = (from: number, to: number) =>
    changeAndFocus(
      ".behaviour-keys input",
      withNewTransition(machine, machine.states[from]!.name, machine.states[to]!.name),
      {
        choose: { kind: "transition", index: machine.transitions.length },
      },
    );
  const remove = () => chosen && changeAndFocus(".graph", without(machine, chosen), { choose: null });

  const onKey = useEffectEvent((event: KeyboardEvent) => {
    const target = event.target as Element;
    if (!canEdit || target.closest("dialog")) return;
    const shortcuts: Record<string, (() => unknown) | undefined> =
      event.ctrlKey || event.metaKey
        ? {
            s: () => submit(false),
            z: () => (event.shiftKey ? work.redo : work.undo)?.(),
            y: () => work.redo?.(),
          }
        : target.closest(".graph")
          ? { delete: remove, backspace: remove }
          : {};
    // Picking from a field's offers sends an event without a key.
    const act = shortcuts[event.key?.toLowerCase()];
    if (!act) return;
    event.preventDefault();
    act();
  });
  useEffect(() => {
    const listener = (event: KeyboardEvent) => onKey(event);
    addEventListener("keydown", listener);
    return () => removeEventListener("keydown", listener);
  }, []);

  const close = () => setDialog(null);
  const opener = (label: string, opens: typeof dialog) => (
    <button className="small" onClick={() => setDialog(opens)}>
      {label}
    </button>
  );
  return (
    <>
      <div ref={bench} className="card behaviour-bench">
        <div className="ext-bar">
          <span className="mono ext-grow">{saved ? shortPath(saved.file) : name}</span>
          {canEdit && (
            <>
              <span className="muted" role="status">
                {hasDraft && checkInWords(work.check)}
              </span>
              <button
                className="quiet small icon"
                aria-label="Undo"
                title="Undo (Ctrl-Z)"
                aria-disabled={!work.undo}
                onClick={work.undo}
              >
                <Undo2 />
              </button>
              <button
                className="quiet small icon"
                aria-label="Redo"
                title="Redo (Ctrl-Shift-Z)"
                aria-disabled={!work.redo}
                onClick={work.redo}
              >
                <Redo2 />
              </button>
              <button className="small" onClick={addState}>
                <Plus /> Add state
              </button>
            </>
          )}
          {hasDraft && opener("Discard", "discard")}
          {canEdit && (
            <button
              className="small primary"
              title="Ctrl-S"
              aria-disabled={!hasDraft || save.isPending}
              onClick={() => submit(false)}
            >
              Save
            </button>
          )}
          <Menu
            label={`Actions for the behaviour ${name}`}
            items={
              saved
                ? [
                    {
                      label: "Open as text",
                      icon: FileCode,
                      onSelect: () => navigate(sourceLink(saved.file)!),
                    },
                    canCode &&
                      format !== "script" && {
                        label: "Delete behaviour",
                        icon: Trash2,
                        danger: true,
                        onSelect: () => setDialog("delete"),
                      },
                  ]
                : []
            }
          />
        </div>
        {format === "script" && (
          <Notice>The script builds this behaviour in describe(), so it is changed there.</Notice>
        )}
        {format === "xml" && canCode && (
          <Notice action={opener("Convert to TOML", "convert")}>
            This file is XML. Convert it to edit it here.
          </Notice>
        )}
        {work.isConflict && (
          <Notice tone="warn" action={opener("Compare", "compare")}>
            Someone else has {saved ? "changed" : "deleted"} this behaviour since you began. Compare the two
            before you save.
          </Notice>
        )}
        {refused.length > 0 && (
          <Notice
            tone="error"
            action={
              <button className="small" onClick={() => submit(true)}>
                Save anyway
              </button>
            }
          >
            Not saved, because it would not load.
            <Faults faults={refused} plain />
          </Notice>
        )}
        <div className="behaviour-work">
          <div className="behaviour-picture">
            <Graph
              label={`The behaviour ${name}`}
              linkTo={(nested) => behaviourLink(extension.name, nested)}
              onChoose={work.choose}
              onLink={canEdit ? link : undefined}
              {...{ machine, marks, chosen }}
            />
            <Findings {...{ machine, marks }} onChoose={work.choose} />
          </div>
          <Panel {...{ work, known, canEdit, marks }} onLink={link} onDelete={remove} />
        </div>
      </div>
      {!canCode && <ReadOnlyNote />}
      {dialog === "discard" && <DiscardDraft name={name} onDiscard={work.discard} onClose={close} />}
      {dialog === "compare" && (
        <CompareDraft
          name={name}
          noun="behaviour"
          mine={outline(machine)}
          theirs={saved?.definition ? outline(saved.definition) : ""}
          language="text"
          onKeep={work.keepMine}
          onDiscard={work.discard}
          onClose={close}
        />
      )}
      {dialog === "convert" && saved && <Convert {...{ extension, saved }} onClose={close} />}
      {dialog === "delete" && saved && <DeleteBehaviour {...{ extension, saved }} onClose={close} />}
    </>
  );
}

/** A fault in a file other than `own` holds back a save too, and says where it is. */
function markOf(
  { states }: Machine,
  own: string | undefined,
  tone: Mark["tone"],
  fault: BehaviourFault,
): Mark {
  const { file, line, cause, state, transition } = fault;
  const text = file === (own ?? file) ? cause : `${shortPath(file)}:${line} ${cause}`;
  if (typeof transition === "number") return { tone, text, part: { kind: "transition", index: transition } };
  const index = states.findIndex(({ name }) => name === state);
  return { tone, text, part: index < 0 ? undefined : { kind: "state", index } };
}
