// Requests to the admin API, typed by its OpenAPI document. A refusal is thrown as an `ApiError`.

import createClient from "openapi-fetch";
import createHooks from "openapi-react-query";
import type { ApiError as Refusal, FileFault, paths } from "./schema";

const TIMEOUT_MS = 30_000;

export class ApiError extends Error {
  readonly code: string;
  readonly field?: string;
  readonly faults: FileFault[];

  constructor({ code, message, field, faults = [] }: Refusal) {
    super(message);
    [this.code, this.field, this.faults] = [code, field, faults];
  }
}

export function hasCode(error: unknown, code: string): boolean {
  return error instanceof ApiError && error.code === code;
}

/** Refuses as the server would, so that a form shows `message` beside the field. */
export function refuseField(field: string, message: string): never {
  throw new ApiError({ code: "bad_request", field, message });
}

async function send(request: Request): Promise<Response> {
  let refusal: Refusal;
  try {
    const signal = AbortSignal.any([request.signal, AbortSignal.timeout(TIMEOUT_MS)]);
    const response = await fetch(request, { signal });
    if (response.ok) return response;
    refusal = (await response.json()) as Refusal;
  } catch {
    // What is not JSON is a proxy's error page, which also means that the server is away.
    refusal = { code: "unreachable", message: "The server does not answer." };
  }
  throw new ApiError(refusal);
}

/** For one request: `await call(api.POST("/api/reload"))`. */
export const api = createClient<paths>({ fetch: send });

export async function call<Answer>(request: Promise<{ data?: Answer }>): Promise<Answer> {
  return (await request).data as Answer;
}

/** For what a page shows: `$api.useQuery("get", "/api/zones")`, which asks again every second. */
export const $api = createHooks(api);
