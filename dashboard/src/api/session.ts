// Who is looking at the page, and what they may do. The server checks again.

import { createContext, use } from "react";
import type { Role, Session } from "./schema";

const ROLES: Role[] = ["viewer", "operator", "owner"];

/** "code" is changing scripts and running snippets. */
export type Need = Role | "code";

export const SessionContext = createContext<Session | null>(null);

export function useSession(): Session {
  return use(SessionContext)!;
}

export function can({ role, script_editing }: Session, need: Need): boolean {
  return need === "code" ? role === "owner" && script_editing : ROLES.indexOf(role) >= ROLES.indexOf(need);
}

export function useCan(need: Need): boolean {
  return can(useSession(), need);
}
