// The transports by name, and the addresses at which this browser would find them.

import { $api } from "../api/client";
import type { Transport, TransportOffer } from "../api/schema";

export const TRANSPORTS: Record<Transport, string> = {
  ws: "WebSocket",
  http: "Long polling",
  tcp: "TCP",
  webtransport: "WebTransport",
};

export const useOffers = () => $api.useQuery("get", "/api/transports");

export function addressOf({ transport, host, port, tls }: TransportOffer): string {
  const place = `${host ?? location.hostname}:${port}`;
  const s = tls === "none" ? "" : "s";
  if (transport === "tcp") return place;
  return transport === "ws" ? `ws${s}://${place}/ws` : `http${s}://${place}`;
}
