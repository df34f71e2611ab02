// Between a declared shape, what is typed into its form, and the value that is sent.
// Bounds are left to the server, so that a tester can see how it refuses.

import { refuseField } from "../api/client";
import type { ValueRule } from "../api/schema";
import { child, isBytes, isObject, pathText, type Fields, type Path } from "../value/json";
import { parseTyped } from "../value/parse";

export interface Rule extends Partial<ValueRule> {
  type: string;
  /** What to call each of `one_of`. */
  labels?: string[];
}

export type Shape = Record<string, Rule>;

/** What is typed, by the name of its field. */
export type Texts = Record<string, string>;

export interface ShapeField {
  /** Such as `args.position.x`. */
  name: string;
  path: Path;
  rule: Rule;
  /** Whether it, or a map around it, may be left out. */
  optional: boolean;
}

export function choicesOf(rule: Rule): unknown[] | undefined {
  if (rule.one_of?.length) return rule.one_of;
  return rule.type === "boolean" ? [true, false] : undefined;
}

function innerShape(rule: Rule): Shape | undefined {
  return rule.keys && Object.keys(rule.keys).length > 0 && !choicesOf(rule) ? rule.keys : undefined;
}

/** A map with declared keys gives a field for each. `path` begins with the name of the whole value. */
export function fieldsOf(shape: Shape, path: Path, inOptional = false): ShapeField[] {
  return Object.entries(shape).flatMap(([key, rule]) => {
    const [here, inner, optional] = [[...path, key], innerShape(rule), inOptional || rule.optional === true];
    return inner ? fieldsOf(inner, here, optional) : [{ name: pathText(here), path: here, rule, optional }];
  });
}

/** What a field holds: what was typed, or else the simplest thing that its rule allows. */
export function textOf({ name, rule, optional }: ShapeField, texts: Texts): string {
  const [typed, choices] = [texts[name], choicesOf(rule)?.map((choice) => JSON.stringify(choice))];
  // The script may have changed its choices since one was made.
  if (typed !== undefined && (!choices || choices.includes(typed))) return typed;
  if (optional) return "";
  if (choices) return choices[0] ?? "";
  if (rule.type === "integer" || rule.type === "number") {
    const nearZero = Math.max(rule.min ?? -Infinity, Math.min(0, rule.max ?? Infinity));
    return String(rule.type === "integer" ? Math.ceil(nearZero) : nearZero);
  }
  return { list: "[]", map: "{}" }[rule.type] ?? "";
}

function valueOfField(field: ShapeField, texts: Texts): unknown {
  const [text, { type }] = [textOf(field, texts), field.rule];
  if (text === "") return field.optional ? undefined : { text: "", bytes: { $bytes: "" } }[type];
  if (choicesOf(field.rule)) return JSON.parse(text);
  if (type === "text") return text;
  if (type === "bytes") return { $bytes: text.trim() };
  if (type !== "integer" && type !== "number") return parseTyped(field.name, text);
  const number = Number(text);
  if (!Number.isFinite(number)) refuseField(field.name, "This is not a number.");
  return Number.isSafeInteger(Math.trunc(number)) ? number : parseTyped(field.name, text);
}

/** An empty field is left out, as is an optional map with nothing in it. */
export function valueOf(shape: Shape, path: Path, texts: Texts, inOptional = false): Fields {
  const entries = Object.entries(shape).map(([key, rule]): [string, unknown] => {
    const [here, inner, optional] = [[...path, key], innerShape(rule), inOptional || rule.optional === true];
    if (!inner) return [key, valueOfField({ name: pathText(here), path: here, rule, optional }, texts)];
    const map = valueOf(inner, here, texts, optional);
    return [key, optional && Object.keys(map).length === 0 ? undefined : map];
  });
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
}

/** Fills a form from a value. */
export function textsOf(fields: ShapeField[], value: unknown): Texts {
  const entries = fields.map(({ name, path, rule }): [string, string] => {
    const part = path.slice(1).reduce(child, isObject(value) ? value : {});
    if (part === undefined || part === null) return [name, ""];
    if (rule.type === "text" && typeof part === "string" && !choicesOf(rule)) return [name, part];
    return [name, rule.type === "bytes" && isBytes(part) ? part.$bytes : JSON.stringify(part)];
  });
  return Object.fromEntries(entries);
}

/** Such as "integer, 1 to 500, optional". */
export function hintOf({ rule, optional }: ShapeField): string {
  const { type, min = null, max = null, items } = rule;
  const unit = { text: " characters", bytes: " bytes", list: " items", map: " keys" }[type] ?? "";
  const kind = { bytes: "base64", any: "any JSON", list: "JSON list", map: "JSON map" }[type] ?? type;
  const range =
    min !== null && max !== null
      ? `${min} to ${max}${unit}`
      : (min !== null && `at least ${min}${unit}`) || (max !== null && `at most ${max}${unit}`);
  const parts = [
    !choicesOf(rule) && (type !== "text" || range) && (items ? `${kind} of ${items.type}` : kind),
    range,
    optional && "optional",
  ];
  return parts.filter(Boolean).join(", ");
}
