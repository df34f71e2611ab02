// A behaviour's definition, as the pages read it.

export interface State {
  name: string;
  initial?: boolean;
  action?: string | null;
  on_enter?: string | null;
  on_exit?: string | null;
  latency_ms?: number | null;
  priority?: number | null;
  credits?: number | null;
  machine?: string | null;
}

export interface Transition {
  name?: string | null;
  from: string;
  to: string;
  events?: string[];
  stackable?: string[];
  guard?: string | null;
  after_ms?: number | null;
  chance?: number | null;
  action?: string | null;
}

export interface Machine {
  callback?: string | null;
  rate?: number | null;
  field?: string | null;
  max_active?: number | null;
  states: State[];
  transitions: Transition[];
}

/** A state or a transition, by its place in the definition. */
export interface Part {
  kind: "state" | "transition";
  index: number;
}

export const isSame = (one: Part | undefined, other: Part | undefined): boolean =>
  one?.kind === other?.kind && one?.index === other?.index;

export const isSet = <Value>(value: Value | null | undefined): value is Value =>
  value !== null && value !== undefined;
