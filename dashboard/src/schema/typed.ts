// What someone has typed into a form, and the edits to a file that it comes to.

import type { TomlEdit } from "../api/schema";
import { exact } from "../ui/format";
import { child, equal, isObject } from "../value/json";
import type { SchemaField } from "./fields";

/** The text of each field that differs from the file, valid or not. An empty one is back at its default. */
export type Typed = Record<string, string>;

type Reading = { value?: unknown; error?: string };

/** Thousands may be set apart, as the range beside the field shows them. */
const THOUSANDS = /[\s,._'’](?=\d{3}(\D|$))/g;
const NAME = /^[\p{Alphabetic}\p{N}\p{M}_ -]+$/u;

/** A value as its field shows it. */
export function spell({ kind }: SchemaField, value: unknown): string {
  if (value === undefined) return "";
  if (kind === "lines" && Array.isArray(value)) return value.join("\n");
  return typeof value === "string" && ["text", "choice"].includes(kind)
    ? value
    : JSON.stringify(value, null, 2);
}

/** A point always starts the fraction. A comma does so where the browser's locale has it so. */
function decimal(text: string): string {
  const pointed = exact(0.5).includes(",") ? text.replace(",", ".") : text;
  const [whole = "", ...fractions] = pointed.trim().split(".");
  return [whole.startsWith("0") ? whole : whole.replace(THOUSANDS, ""), ...fractions].join(".");
}

function readNumber({ schema }: SchemaField, text: string): Reading {
  const { type, minimum = -Infinity, maximum = Infinity } = schema;
  const form = type === "integer" ? /^-?\d+$/ : /^-?\d*\.?\d+$/;
  const digits = type === "integer" ? text.trim().replace(THOUSANDS, "") : decimal(text);
  const value = Number(digits);
  if (form.test(digits) && value >= minimum && value <= maximum) return { value };
  const range = Number.isFinite(maximum - minimum) ? ` from ${exact(minimum)} to ${exact(maximum)}` : "";
  return { error: `Enter a ${type === "integer" ? "whole " : ""}number${range}.` };
}

function readText({ schema }: SchemaField, text: string): Reading {
  const value = schema.format === "name" ? text.trim() : text;
  if ([...value].length > (schema.maxLength ?? Infinity)) {
    return { error: `Use ${schema.maxLength} characters at most.` };
  }
  const isBadName = schema.format === "name" && !NAME.test(value);
  return isBadName ? { error: "Use only letters, digits, spaces, _ and -." } : { value };
}

function readJson({ schema }: SchemaField, text: string): Reading {
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch (error) {
    return { error: `This is not JSON: ${(error as Error).message}` };
  }
  const isMisshapen = schema.type === "object" && !isObject(value);
  return isMisshapen ? { error: 'Enter keys and values in braces, such as { "speed": 5 }.' } : { value };
}

export function read(field: SchemaField, text: string): Reading {
  if (text.trim() === "") return {};
  switch (field.kind) {
    case "switch":
    case "choice":
      return { value: (field.schema.enum ?? [true, false]).find((value) => spell(field, value) === text) };
    case "number":
      return readNumber(field, text);
    case "text":
      return readText(field, text);
    case "lines":
      return { value: text.split("\n").flatMap((line) => line.trim() || []) };
    default:
      return readJson(field, text);
  }
}

/** `written` is the table as the file has it, and `path` leads to that table. Errors are by key. */
export function readForm(fields: SchemaField[], written: unknown, typed: Typed, path: string[] = []) {
  const edits: TomlEdit[] = [];
  const errors: Record<string, string> = {};
  for (const field of fields.filter(({ key }) => Object.hasOwn(typed, key))) {
    const { value, error } = read(field, typed[field.key]!);
    const at = [...path, field.key];
    if (error) errors[field.key] = error;
    else if (equal(value, child(written, field.key))) continue;
    else edits.push(value === undefined ? { op: "remove", path: at } : { op: "set", path: at, value });
  }
  return { edits, errors };
}

/** Where both have changed one key, `mine` holds. */
function merge(base: unknown, mine: unknown, theirs: unknown): unknown {
  if (equal(base, mine)) return theirs;
  if (!isObject(mine) || !isObject(theirs)) return mine;
  const keys = new Set([...Object.keys(theirs), ...Object.keys(mine)]);
  const pairs = [...keys].map((key) => [key, merge(child(base, key), child(mine, key), child(theirs, key))]);
  return Object.fromEntries(pairs.filter(([, value]) => value !== undefined));
}

/** Carries what was typed over the table `base` to the table `theirs`, inside free-form values too. */
export function rebase(fields: SchemaField[], base: unknown, typed: Typed, theirs: unknown): Typed {
  const carried = fields.flatMap((field): [string, string][] => {
    const [old, now] = [child(base, field.key), child(theirs, field.key)];
    const text = child(typed, field.key) as string | undefined;
    if (text === undefined) return [];
    const { value, error } = read(field, text);
    const merged = error || equal(old, now) ? text : spell(field, merge(old, value, now));
    return merged === spell(field, now) ? [] : [[field.key, merged]];
  });
  return Object.fromEntries(carried);
}
