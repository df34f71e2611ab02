// Asks a server which transports it has.

import { isMap } from "../patch.js";
import type { Bytes } from "../wire/protocol.js";
import { beside } from "./address.js";

const SHA_256 = /^[0-9a-f]{64}$/i;

export interface WebTransportOffer {
  url: string;
  /** Of a certificate that the server has made itself. */
  hashes: Bytes[];
}

export interface Offers {
  ws: boolean;
  http: boolean;
  webtransport: WebTransportOffer | undefined;
}

/** What is worth trying on a server that does not say. */
export const USUAL_OFFERS: Offers = { ws: true, http: true, webtransport: undefined };

/** Never rejects. */
export async function fetchOffers(socket: string, signal: AbortSignal): Promise<Offers> {
  try {
    const response = await fetch(beside(socket, "transports"), { signal });
    const text = await response.text();
    return response.ok ? readOffers(JSON.parse(text), new URL(socket).hostname) : USUAL_OFFERS;
  } catch {
    return USUAL_OFFERS;
  }
}

export function readOffers(answer: unknown, gameHost: string): Offers {
  if (!isMap(answer)) return USUAL_OFFERS;
  const [ws, http] = [isMap(answer.ws), isMap(answer.http)];
  const webtransport = readWebTransport(answer.webtransport, gameHost);
  return ws || http || webtransport ? { ws, http, webtransport } : USUAL_OFFERS;
}

function readWebTransport(offer: unknown, gameHost: string): WebTransportOffer | undefined {
  if (!isMap(offer)) return undefined;
  const { host = gameHost, port, certificate_hashes: hashes = [] } = offer;
  if (typeof host !== "string" || typeof port !== "number" || !Array.isArray(hashes)) return undefined;
  const known = hashes.filter((hash): hash is string => typeof hash === "string" && SHA_256.test(hash));
  return { url: `https://${host}:${port}/`, hashes: known.map(fromHex) };
}

function fromHex(hex: string): Bytes {
  return Uint8Array.from(hex.match(/../g) ?? [], (pair) => parseInt(pair, 16));
}
