// Reads JSON that someone has typed into a form.

import { refuseField } from "../api/client";

/** Refuses a number that JavaScript would round, rather than send another one. */
export function parseTyped(field: string, text: string): unknown {
  let value: unknown;
  let isExact = true;
  try {
    value = JSON.parse(text.trim(), (_, part: unknown, context?: { source?: string }) => {
      if (typeof part !== "number") return part;
      const whole = /^-?\d+$/.exec(context?.source ?? "")?.[0];
      isExact &&= Number.isFinite(part) && (whole === undefined || BigInt(whole) === BigInt(part));
      return part;
    });
  } catch (error) {
    const hint = /^\s*[[{"]/.test(text) ? (error as Error).message : "Text needs double quotes";
    refuseField(field, `This is not JSON. ${hint}.`);
  }
  return isExact ? value : refuseField(field, "A number here is too large to be exact.");
}
