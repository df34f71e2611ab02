// One function for each route of the admin API.

import type { Level, LogTail, Page, Problem, RoomSummary, Session, UserSummary, ZoneSummary } from "./types";

const TIMEOUT_MS = 15_000;

export class ApiError extends Error {
  constructor(
    readonly code: string,
    message: string,
    readonly field?: string,
  ) {
    super(message);
  }
}

export function hasCode(error: unknown, code: string): boolean {
  return error instanceof ApiError && error.code === code;
}

async function request<Answer>(method: "GET" | "POST", path: string, body?: object): Promise<Answer> {
  let response: Response;
  let answer: unknown;
  try {
    response = await fetch(`/api${path}`, {
      method,
      signal: AbortSignal.timeout(TIMEOUT_MS),
      ...(body && { headers: { "content-type": "application/json" }, body: JSON.stringify(body) }),
    });
    // What is not JSON is a proxy's error page, which also means that the server is away.
    answer = response.status === 204 ? undefined : await response.json();
  } catch {
    throw new ApiError("unreachable", "The server does not answer.");
  }
  if (response.ok) return answer as Answer;
  const { code, message, field } = answer as { code: string; message: string; field?: string };
  throw new ApiError(code, message, field);
}

function get<Answer>(path: string, query: Record<string, string | number | undefined> = {}): Promise<Answer> {
  const given = Object.entries(query).filter(([, value]) => value !== undefined);
  const search = new URLSearchParams(given.map(([name, value]) => [name, String(value)]));
  return request("GET", given.length > 0 ? `${path}?${search}` : path);
}

export type Credentials = { name: string; password: string };
export type Paging = { offset: number; limit: number };
export type LogFilter = { level: Level; text: string };

const zonePath = (zone: string) => `/zones/${encodeURIComponent(zone)}`;

export const api = {
  setup: (token: string, account: Credentials) => request<Session>("POST", "/setup", { token, ...account }),
  login: (account: Credentials) => request<Session>("POST", "/login", account),
  logout: () => request<undefined>("POST", "/logout"),
  session: () => get<Session>("/session"),
  problems: () => get<Problem[]>("/problems"),
  zones: () => get<ZoneSummary[]>("/zones"),
  rooms: (zone: string, paging: Paging) => get<Page<RoomSummary>>(`${zonePath(zone)}/rooms`, paging),
  users: (zone: string, paging: Paging) => get<Page<UserSummary>>(`${zonePath(zone)}/users`, paging),
  reloadZone: (zone: string) => request<Problem[]>("POST", `${zonePath(zone)}/reload`),
  logs: (query: LogFilter & { after?: number; limit: number }) => get<LogTail>("/logs", query),
};
