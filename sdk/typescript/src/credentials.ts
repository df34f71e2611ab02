// The ways to log in: the request that each makes, and what tells one login from another.

import type { Fields } from "./types.js";
import { sendable } from "./wire/sendable.js";

export interface Credentials {
  zone: string;
  /** Alone, a guest's name. Without one, the server picks it. */
  name?: string;
  /** Logs in to the account of this `name`. */
  password?: string;
  /** Makes the account first. */
  register?: boolean;
  /** An earlier `client.token`, or a JWT from the game's own back end. */
  token?: string;
  /** A random key that the game keeps. Its account is made on first use. */
  device?: string;
  /** For the zone script's `on_identify`, which reads the proof from `data`. */
  platform?: string;
  /** For the zone script's `on_login`. */
  data?: unknown;
}

export function loginRequest(credentials: Credentials): Fields {
  const { zone, name, password, register, token, device, platform, data } = credentials;
  return sendable({
    op: register ? "register" : "login",
    zone,
    name,
    password,
    token,
    device,
    platform,
    data,
  });
}

/** Differs between credentials that ask for different logins, and gives no secret away. */
export function identity({
  zone,
  name = "",
  password,
  token,
  device,
  platform,
  data,
}: Credentials): string[] {
  if (token !== undefined) return [zone, "token", fingerprint(token)];
  if (device !== undefined) return [zone, "device", fingerprint(device)];
  if (platform !== undefined) return [zone, "platform", fingerprint(JSON.stringify([platform, data]))];
  return password === undefined ? [zone, name] : [zone, "password", name];
}

/** FNV-1a. Its 32 bits tell the few keys of one browser apart, and say next to nothing of a long one. */
function fingerprint(text: string): string {
  let hash = 0x811c9dc5;
  for (let index = 0; index < text.length; index++)
    hash = Math.imul(hash ^ text.charCodeAt(index), 0x01000193);
  return (hash >>> 0).toString(36);
}
