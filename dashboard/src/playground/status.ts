// How a test player's connection stands, and what each goodbye of the server means for it.

import type { Refusal } from "./link";

export interface Ending {
  title: string;
  refusal?: Refusal;
}

export interface User {
  id: string;
  name: string;
}

/** While `dropped`, the server keeps the login for a time, and it can be resumed. */
export type Status =
  { is: "connecting" } | { is: "online"; user: User } | ({ is: "dropped" | "offline" } & Ending);

/** The goodbyes that leave the login. A restart is none of them: test players do not outlive it. */
export const DROPPING_BYES = ["timeout", "too_slow", "rate_limited", "too_large", "bad_request"];

export const BYE_TITLES: Record<string, string> = {
  kicked: "Kicked",
  replaced: "Taken over elsewhere",
  shutting_down: "The server is stopping",
  zone_closed: "The zone was closed",
};
