// Where a server's ways in are, from the one address that a game gives.

import { InnkeepError } from "../error.js";

/** Takes an http, https, ws or wss address, with or without the final `/ws`. */
export function socketUrl(address: string | URL | undefined): string {
  const page = (globalThis as { location?: Location }).location?.href;
  if (address === undefined && page === undefined) {
    throw new InnkeepError("connection_failed", "outside a web page, `connect` needs a `url`");
  }
  const wanted = "is not an http, https, ws or wss URL";
  let url;
  try {
    url = new URL(address ?? "/", page);
  } catch (cause) {
    throw new InnkeepError("connection_failed", `${String(address)} ${wanted}`, cause);
  }
  if (!/^(http|ws)s?:$/.test(url.protocol))
    throw new InnkeepError("connection_failed", `${url.href} ${wanted}`);
  url.protocol = url.protocol.replace("http", "ws");
  url.pathname = url.pathname.replace(/(\/ws)?\/?$/, "/ws");
  url.hash = "";
  return url.href;
}

/** The HTTP address of `path`, which is beside the `/ws` of a `socketUrl`. */
export function beside(socket: string, path: string): URL {
  const url = new URL(socket);
  url.protocol = url.protocol.replace("ws", "http");
  url.pathname = url.pathname.replace(/ws$/, path);
  return url;
}
