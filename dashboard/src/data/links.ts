// Where stored data is in the dashboard. Collections and keys may be any text, so they go in the query,
// where an absent one is the empty text.

import { withParams } from "../ui/useParams";

export interface Place {
  zone: string;
  collection: string;
}

export const storeLink = (zone: string): string => `/data/${encodeURIComponent(zone)}`;

export const collectionLink = ({ zone, collection }: Place): string =>
  withParams(`${storeLink(zone)}/entries`, { collection });

export const entryLink = ({ zone, collection }: Place, key: string): string =>
  withParams(`${storeLink(zone)}/entry`, { collection, key });

export const newEntryLink = (zone: string, collection?: string): string =>
  withParams(`${storeLink(zone)}/new`, { collection });

/** In quotes, if it would otherwise look like nothing or like another name. */
export const spellName = (name: string): string =>
  /^$|^[\s"]|\s$|\s\s|\p{Cc}/u.test(name) ? JSON.stringify(name) : name;

export function crumbs(zone?: string, collection?: string) {
  const trail = [{ label: "Data", href: "/data" }];
  if (zone === undefined) return trail;
  trail.push({ label: zone, href: storeLink(zone) });
  if (collection !== undefined)
    trail.push({ label: spellName(collection), href: collectionLink({ zone, collection }) });
  return trail;
}
