// What the server offers to players: each transport, with its address and whether it has TLS.

import { Link } from "wouter";
import type { Transport, TransportOffer, TransportTls } from "../api/schema";
import { Badge } from "../ui/Status";
import { addressOf, TRANSPORTS } from "./addresses";
import "./transports.css";

const TLS: Record<TransportTls, string> = { none: "No TLS", files: "TLS", own: "Own TLS" };

export function Offers({ offers }: { offers: TransportOffer[] }) {
  return (
    <ul className="transports-offers" aria-label="Transports">
      {(Object.keys(TRANSPORTS) as Transport[]).map((transport) => {
        const offer = offers.find((offer) => offer.transport === transport);
        return (
          <li key={transport}>
            <div className="row">
              <strong>{TRANSPORTS[transport]}</strong>
              {offer && <Badge tone={offer.tls === "none" ? undefined : "good"}>{TLS[offer.tls]}</Badge>}
            </div>
            {offer ? (
              <span className="mono" title={`Listens on ${offer.listens_on}`}>
                {addressOf(offer)}
              </span>
            ) : (
              <span className="muted">
                Off in the <Link href="/settings">settings</Link>
              </span>
            )}
          </li>
        );
      })}
    </ul>
  );
}
