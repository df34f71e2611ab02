// A behaviour's definition, as the pages read it.

export type {
  BehaviourDefinition as Machine,
  BehaviourState as State,
  BehaviourTransition as Transition,
} from "../api/schema";

/** A state or a transition, by its place in the definition. */
export interface Part {
  kind: "state" | "transition";
  index: number;
}

export const isSame = (one: Part | undefined, other: Part | undefined): boolean =>
  one?.kind === other?.kind && one?.index === other?.index;
