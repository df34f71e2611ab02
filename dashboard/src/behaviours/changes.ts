// The changes that the editor makes to a definition. Each returns a new one.

import type { Machine, Part, State, Transition } from "./machine";

/** `state`, or `state_2` if that is taken. */
function freeName({ states }: Machine): string {
  const taken = new Set(states.map(({ name }) => name));
  let name = "state";
  for (let number = 2; taken.has(name); number++) name = `state_${number}`;
  return name;
}

export function withNewState(machine: Machine): Machine {
  const state = { name: freeName(machine), initial: machine.states.length === 0 };
  return { ...machine, states: [...machine.states, state] };
}

export function withNewTransition(machine: Machine, from: string, to: string): Machine {
  return { ...machine, transitions: [...machine.transitions, { from, to, events: [], stackable: [] }] };
}

/** Transitions follow a new name. Unless the machine is concurrent, a new initial state takes the old one's place. */
export function withState(machine: Machine, index: number, keys: Partial<State>): Machine {
  const old = machine.states[index]!;
  const state = { ...old, ...keys };
  const isOnlyInitial = keys.initial === true && machine.max_active === undefined;
  const follow = (name: string) => (name === old.name ? state.name : name);
  return {
    ...machine,
    states: machine.states
      .map((other) => (isOnlyInitial ? { ...other, initial: false } : other))
      .with(index, state),
    transitions: machine.transitions.map((other) => ({
      ...other,
      from: follow(other.from),
      to: follow(other.to),
    })),
  };
}

export function withTransition(machine: Machine, index: number, keys: Partial<Transition>): Machine {
  return {
    ...machine,
    transitions: machine.transitions.with(index, { ...machine.transitions[index]!, ...keys }),
  };
}

/** A state takes its transitions with it. */
export function without(machine: Machine, { kind, index }: Part): Machine {
  const { states, transitions } = machine;
  if (kind === "transition") return { ...machine, transitions: transitions.toSpliced(index, 1) };
  const { name } = states[index]!;
  return {
    ...machine,
    states: states.toSpliced(index, 1),
    transitions: transitions.filter(({ from, to }) => from !== name && to !== name),
  };
}

export function withSwapped(machine: Machine, one: number, other: number): Machine {
  const { transitions } = machine;
  return {
    ...machine,
    transitions: transitions.with(one, transitions[other]!).with(other, transitions[one]!),
  };
}

/** The indexes of the transitions that leave a state, in the order of the file. */
export const leaving = ({ transitions }: Machine, state: string): number[] =>
  [...transitions.keys()].filter((index) => transitions[index]!.from === state);

/** Without the gap that an event leaves while it is retyped. */
export function tidied(machine: Machine): Machine {
  const transitions = machine.transitions.map((transition) => ({
    ...transition,
    events: transition.events.filter(Boolean),
    stackable: transition.stackable.filter(Boolean),
  }));
  return { ...machine, transitions };
}

function setKeys(table: object): [string, unknown][] {
  return Object.entries(table)
    .filter(([, value]) => (Array.isArray(value) ? value.length > 0 : value !== undefined && value !== false))
    .sort(([a], [b]) => (a < b ? -1 : 1));
}

/** A line for each key that is set. Two definitions mean the same if their outlines are equal. */
export function outline(machine: Machine): string {
  const { states, transitions, ...keys } = tidied(machine);
  const part = (head: string, table: object) =>
    [head, ...setKeys(table).map(([key, value]) => `  ${key} = ${JSON.stringify(value)}`)].join("\n");
  return [
    part("behaviour", keys),
    ...states.map(({ name, ...keys }) => part(`state ${name}`, keys)),
    ...transitions.map(({ from, to, ...keys }) => part(`from ${from} to ${to}`, keys)),
  ].join("\n");
}
