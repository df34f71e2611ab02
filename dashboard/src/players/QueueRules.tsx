// What a queue waits for, from its zone's file.

import { Link } from "wouter";

import { $api } from "../api/client";
import { fieldsOf } from "../schema/fields";
import { count, plural } from "../ui/format";
import { forZone, partLink, useZoneSchema, valuesAt } from "../zones/document";
import { entriesOf } from "../zones/entries";
import { SLOW_POLL } from "./ZonedPage";

/** A match that takes its size from its room's seats has no more players than this. */
const MOST_PLAYERS = 1000;

export function QueueRules({ zone, queue, roomType }: { zone: string; queue: string; roomType: string }) {
  const { data: file } = $api.useQuery("get", "/api/zone-files/{zone}", forZone(zone), {
    ...SLOW_POLL,
    structuralSharing: false,
  });
  const schema = useZoneSchema();
  // A file with a fault is not what runs.
  if (!file || !schema || file.faults.length > 0) return null;

  const path = ["queues", queue];
  const [least, most, fill] = ["min_users", "max_users", "fill_seconds"].map(
    (key) =>
      valuesAt(file, [...path, key]) ??
      fieldsOf(schema, path).find((field) => field.key === key)?.schema.default,
  );
  const seats = entriesOf(file, schema, "room_types").find(({ name }) => name === roomType)?.seats;
  const full = typeof most === "number" ? most : seats && Math.min(seats, MOST_PLAYERS);
  if (typeof least !== "number" || typeof fill !== "number" || !full) return null;
  return (
    <p className="padded muted">
      A match starts at once with {plural(fill === 0 ? least : full, "player")}
      {least < full &&
        fill > 0 &&
        `, or with ${count(least)} once a ticket has waited ${count(fill)} s`}.{" "}
      <Link href={partLink(zone, path)}>Its settings</Link>
    </p>
  );
}
