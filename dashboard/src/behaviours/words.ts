// What the graph writes on a state and on a transition, a line at a time.

import { exact, plural } from "../ui/format";
import type { State, Transition } from "./machine";

const SHOWN_EVENTS = 4;

export interface Line {
  /** Picks its look. */
  kind: "event" | "stackable" | "condition" | "action" | "trait";
  text: string;
}

const span = (ms: number): string => (ms < 1000 ? `${exact(ms)} ms` : `${exact(ms / 1000)} s`);

function lines(kind: Line["kind"], ...texts: (string | false | undefined)[]): Line[] {
  return texts.flatMap((text) => (text ? [{ kind, text }] : []));
}

/** The lines below its name. */
export function stateLines({ on_enter, action, on_exit, latency_ms, priority, credits }: State): Line[] {
  const traits = [
    latency_ms !== undefined && `holds ${span(latency_ms)}`,
    priority !== undefined && `priority ${priority}`,
    credits !== undefined && plural(credits, "credit"),
  ];
  return [
    ...lines("action", on_enter && `enter: ${on_enter}`, action && `do: ${action}`),
    ...lines("action", on_exit && `exit: ${on_exit}`),
    ...lines("trait", traits.filter(Boolean).join(" · ")),
  ];
}

/** When it is taken, and then what it does. */
export function transitionLines(transition: Transition): Line[] {
  const { events, stackable, guard, after_ms, chance, action } = transition;
  const named = [
    ...lines("event", ...events),
    ...lines("stackable", ...stackable.map((name) => `↑ ${name}`)),
  ];
  const hidden = named.length - SHOWN_EVENTS;
  const when = [
    ...(hidden > 1 ? [...named.slice(0, SHOWN_EVENTS), ...lines("condition", `or ${hidden} more`)] : named),
    ...lines("condition", guard && `if ${guard}`, after_ms !== undefined && `after ${span(after_ms)}`),
    ...lines("condition", chance !== undefined && `${exact(chance)}% chance`),
  ];
  return [
    ...(when.length > 0 ? when : lines("condition", "always")),
    ...lines("action", action && `do: ${action}`),
  ];
}

const spoken = (lines: Line[]): string[] => lines.map(({ text }) => text.replace(/^↑/, "stackable"));

export function stateInWords(state: State): string {
  const marks = [state.initial && "initial", state.machine && `runs ${state.machine}`];
  return [`State ${state.name}`, ...marks.filter(Boolean), ...spoken(stateLines(state))].join(", ");
}

export function transitionInWords(transition: Transition): string {
  return [`From ${transition.from} to ${transition.to}`, ...spoken(transitionLines(transition))].join(", ");
}
