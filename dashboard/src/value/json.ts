// JSON values as the server spells them: bytes are `{"$bytes": base64}`, and `__proto__` is a key like any other.

export type Fields = Record<string, unknown>;

/** The way to a part of a value: keys of maps, and positions in lists, from 0. */
export type Path = (string | number)[];

export function isObject(value: unknown): value is Fields {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function isBytes(value: unknown): value is { $bytes: string } {
  return isObject(value) && typeof value.$bytes === "string";
}

/** Never finds what is inherited, such as `constructor`. */
export function child(value: unknown, key: string | number): unknown {
  const isOwn = typeof value === "object" && value !== null && Object.hasOwn(value, key);
  return isOwn ? (value as Fields)[key] : undefined;
}

export function equal(a: unknown, b: unknown): boolean {
  if (a === b) return true;
  if (Array.isArray(a)) {
    return Array.isArray(b) && a.length === b.length && a.every((item, at) => equal(item, b[at]));
  }
  if (!isObject(a) || !isObject(b)) return false;
  const keys = Object.keys(a);
  return keys.length === Object.keys(b).length && keys.every((key) => equal(a[key], child(b, key)));
}

/** Applies a merge patch (RFC 7386) to a copy, which shares with `target` whatever the patch leaves alone. */
export function merged(target: unknown, patch: unknown): unknown {
  if (!isObject(patch)) return patch;
  // Without a prototype, assigning to `__proto__` makes a key.
  const map = Object.assign(Object.create(null) as Fields, isObject(target) ? target : undefined);
  for (const [key, change] of Object.entries(patch)) {
    if (change === null) delete map[key];
    else map[key] = merged(map[key], change);
  }
  return map;
}

/** Such as `vars.board[3]["top left"]`. */
export function pathText(path: Path): string {
  const steps = path.map((step) =>
    typeof step === "string" && /^[A-Za-z_]\w*$/.test(step) ? `.${step}` : `[${JSON.stringify(step)}]`,
  );
  return steps.join("").replace(/^\./, "");
}
