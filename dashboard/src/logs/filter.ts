// Which lines are wanted, as the page's URL says it and as the API takes it.

import type { LogRecord } from "../api/schema";
import { withParams } from "../ui/useParams";

export type Level = LogRecord["level"];

export const LABELS = ["zone", "room", "user", "extension"] as const;
export type Label = (typeof LABELS)[number];

export interface LogFilter extends Partial<Record<Label, string>> {
  /** The least severe level to show. */
  level?: Level;
  text?: string;
  /** RFC 3339. */
  since?: string;
  until?: string;
}

export function filterOf(param: (name: string) => string): LogFilter {
  const names = ["level", ...LABELS, "q", "since", "until"].filter((name) => param(name) !== "");
  return Object.fromEntries(names.map((name) => [name === "q" ? "text" : name, param(name)]));
}

/** With `line`, the page opens at the record with that `seq`. */
export function logLink({ text, ...rest }: LogFilter, line?: number): string {
  return withParams("/logs", { ...rest, q: text, line });
}

export const isFiltered = (filter: LogFilter): boolean => Object.values(filter).some(Boolean);
