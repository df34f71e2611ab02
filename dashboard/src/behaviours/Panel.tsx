// The keys of whatever is chosen: a state, a transition, or else the behaviour itself.

import { ArrowDown, ArrowUp, Plus, Trash2, X } from "lucide-react";
import { type ReactNode, useId } from "react";
import { Notice } from "../ui/Status";
import { leaving, withState, withSwapped, withTransition } from "./changes";
import { Entry, NameEntry, NameList, NumberEntry, Pick } from "./fields";
import type { Mark } from "./Graph";
import { isSame, type Machine, type State, type Transition } from "./machine";
import type { Work } from "./useWork";
import { transitionLines } from "./words";

/** The names that fields offer. */
export interface Known {
  functions: string[];
  events: string[];
  behaviours: string[];
}

interface Props {
  work: Work;
  known: Known;
  canEdit: boolean;
  /** Adds a transition, between states given by index. */
  onLink: (from: number, to: number) => void;
}

const TITLES = { state: "State", transition: "Transition" };

export function Panel({ marks, onDelete, ...props }: Props & { marks: Mark[]; onDelete: () => void }) {
  const [id, { chosen, choose }] = [useId(), props.work];
  return (
    <section className="behaviour-panel" aria-labelledby={id}>
      <div className="behaviour-panel-head">
        <h3 id={id}>{chosen ? TITLES[chosen.kind] : "Behaviour"}</h3>
        {chosen && props.canEdit && (
          <button className="quiet small danger" aria-label={`Delete ${chosen.kind}`} onClick={onDelete}>
            <Trash2 /> Delete
          </button>
        )}
        {chosen && (
          <button className="quiet small icon" aria-label="Choose none" onClick={() => choose(undefined)}>
            <X />
          </button>
        )}
      </div>
      {!chosen && <OfBehaviour {...props} />}
      {chosen?.kind === "state" && <OfState key={chosen.index} index={chosen.index} {...props} />}
      {chosen?.kind === "transition" && <OfTransition index={chosen.index} {...props} />}
      <div className="behaviour-marks">
        {marks
          .filter(({ part }) => chosen && isSame(part, chosen))
          .map(({ tone, text }, index) => (
            <Notice key={index} tone={tone}>
              {text}
            </Notice>
          ))}
      </div>
    </section>
  );
}

function Keys({ canEdit, children }: { canEdit: boolean; children: ReactNode }) {
  return (
    <fieldset className="behaviour-keys" disabled={!canEdit}>
      {children}
    </fieldset>
  );
}

/** Gives the value of a key of `table`, and the way to change it. */
function binder<Table>({ change }: Work, table: Table, changed: (keys: Partial<Table>) => Machine) {
  return <Key extends keyof Table & string>(key: Key) => ({
    value: table[key],
    onChange: (value: Table[Key]) =>
      change(changed({ [key]: value } as unknown as Partial<Table>), { field: key }),
  });
}

function OfBehaviour({ work, known, canEdit }: Props) {
  const { machine, choose } = work;
  const bind = binder(work, machine, (keys) => ({ ...machine, ...keys }));
  return (
    <>
      <Keys canEdit={canEdit}>
        <NameEntry
          label="Callback"
          hint="A function that gives each step's events."
          offers={known.functions}
          {...bind("callback")}
        />
        <NumberEntry label="Steps a second" placeholder="One each tick" {...bind("rate")} />
        <NameEntry label="Field" hint="Is kept at the active state's name." {...bind("field")} />
        <NumberEntry
          label="Most active states"
          hint="Makes the machine concurrent."
          whole
          {...bind("max_active")}
        />
      </Keys>
      <h4>States</h4>
      <div className="row behaviour-states">
        {machine.states.map(({ name }, index) => (
          <button key={index} className="small" onClick={() => choose({ kind: "state", index })}>
            <span>{name}</span>
          </button>
        ))}
      </div>
    </>
  );
}

function OfState({ index, ...props }: Props & { index: number }) {
  const { work, known, canEdit, onLink } = props;
  const { machine, change } = work;
  const state = machine.states[index]!;
  const bind = binder<State>(work, state, (keys) => withState(machine, index, keys));
  const isTaken = (name: string) => machine.states.some((other) => other !== state && other.name === name);
  const offers = known.functions;
  return (
    <>
      <Keys canEdit={canEdit}>
        <Entry
          label="Name"
          refuse={(name) =>
            name === "" ? "A state needs a name." : isTaken(name) && "Another state has that name."
          }
          {...bind("name")}
        />
        <label className="ext-check">
          <input
            type="checkbox"
            checked={state.initial}
            onChange={({ target }) => change(withState(machine, index, { initial: target.checked }))}
          />
          Initial state
        </label>
        <NameEntry label="Action at each step" offers={offers} {...bind("action")} />
        <div className="behaviour-pair">
          <NameEntry label="On entry" offers={offers} {...bind("on_enter")} />
          <NameEntry label="On exit" offers={offers} {...bind("on_exit")} />
        </div>
        <NumberEntry
          label="Latency (ms)"
          hint="No transition leaves it for this long."
          {...bind("latency_ms")}
        />
        <div className="behaviour-pair">
          <NumberEntry label="Priority" hint="Higher interrupts." whole {...bind("priority")} />
          <NumberEntry label="Credits" hint="If concurrent." whole {...bind("credits")} />
        </div>
        <Pick
          label="Nested behaviour"
          none="None"
          names={known.behaviours}
          value={state.machine ?? ""}
          onChange={(name) => change(withState(machine, index, { machine: name || undefined }))}
        />
      </Keys>
      <Order from={state.name} {...props} />
      {canEdit && (
        <button className="small behaviour-add" onClick={() => onLink(index, index)}>
          <Plus /> Add a transition
        </button>
      )}
    </>
  );
}

function OfTransition({ index, ...props }: Props & { index: number }) {
  const { work, known, canEdit } = props;
  const { machine } = work;
  const transition = machine.transitions[index]!;
  const bind = binder<Transition>(work, transition, (keys) => withTransition(machine, index, keys));
  const states = machine.states.map(({ name }) => name);
  const used = machine.transitions.flatMap(({ events, stackable }) => [...events, ...stackable]);
  const events = [...new Set([...known.events, ...used.filter(Boolean)])].sort();
  return (
    <>
      <Keys key={index} canEdit={canEdit}>
        <div className="behaviour-pair">
          <Pick label="From" names={states} {...bind("from")} />
          <Pick label="To" names={states} {...bind("to")} />
        </div>
        <NameList label="Events" each="Event" hint="Any one opens it." offers={events} {...bind("events")} />
        <NameList
          label="Stackable events"
          each="Stackable event"
          hint="These interrupt: the state goes on afterwards."
          offers={events}
          {...bind("stackable")}
        />
        <NameEntry
          label="Guard"
          hint="A function that must return true."
          offers={known.functions}
          {...bind("guard")}
        />
        <div className="behaviour-pair">
          <NumberEntry label="Time-out (ms)" {...bind("after_ms")} />
          <NumberEntry label="Chance (%)" placeholder="100" {...bind("chance")} />
        </div>
        <div className="behaviour-pair">
          <NameEntry label="Action" offers={known.functions} {...bind("action")} />
          <NameEntry label="Name" {...bind("name")} />
        </div>
      </Keys>
      <Order from={transition.from} {...props} />
    </>
  );
}

/** The transitions that leave a state. Their order decides between two that are open. */
function Order({ from, work: { machine, chosen, choose, change }, canEdit }: Props & { from: string }) {
  const indexes = leaving(machine, from);
  if (indexes.length === 0) return null;

  function swap(one: number, other: number | undefined) {
    if (other === undefined) return;
    const moved = chosen?.kind === "transition" && [one, other].includes(chosen.index);
    change(withSwapped(machine, one, other), {
      choose: moved ? { ...chosen, index: one + other - chosen.index } : chosen,
    });
  }

  return (
    <>
      <h4>Transitions from {from}, in order</h4>
      <ol className="behaviour-order">
        {indexes.map((index, at) => {
          const transition = machine.transitions[index]!;
          const when = transitionLines(transition).filter(({ kind }) => kind !== "action");
          const part = { kind: "transition", index } as const;
          return (
            <li key={index}>
              <button
                className="quiet small"
                aria-current={isSame(chosen, part)}
                onClick={() => choose(part)}
              >
                <span>
                  to {transition.to}{" "}
                  <small className="muted">{when.map(({ text }) => text).join(", ")}</small>
                </span>
              </button>
              {canEdit &&
                indexes.length > 1 &&
                (
                  [
                    [-1, "earlier", ArrowUp],
                    [1, "later", ArrowDown],
                  ] as const
                ).map(([step, way, Icon]) => (
                  <button
                    key={way}
                    className="quiet small icon"
                    aria-label={`Move transition ${at + 1} ${way}`}
                    aria-disabled={indexes[at + step] === undefined}
                    onClick={({ currentTarget }) => {
                      swap(index, indexes[at + step]);
                      // The focus goes with the transition, so that another press moves it further.
                      const row = currentTarget.closest("ol")!.children[at + step];
                      row?.querySelectorAll("button")[step < 0 ? 1 : 2]?.focus();
                    }}
                  >
                    <Icon />
                  </button>
                ))}
            </li>
          );
        })}
      </ol>
    </>
  );
}
