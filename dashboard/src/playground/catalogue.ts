// Finds what a zone's catalogue says of a room.

import type { Catalogue, CatalogueEntry } from "../api/schema";

/** A room of a type is named after it, as `tag.17` is; no other name has a dot. */
export function entryFor(catalogue: Catalogue, roomName: string): CatalogueEntry | undefined {
  const [name, number] = roomName.split(".");
  return (number === undefined ? catalogue.rooms : catalogue.room_types).find((entry) => entry.name === name);
}
