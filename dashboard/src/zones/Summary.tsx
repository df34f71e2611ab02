// A zone at a glance: its figures, how a client connects, and where to see it live.

import { ChevronRight, Database, DoorOpen, FileCode, ScrollText, Users } from "lucide-react";
import { Link } from "wouter";
import type { TransportOffer, ZoneDocument } from "../api/schema";
import { useCan } from "../api/session";
import { storeLink } from "../data/links";
import { fieldsOf, type Schema } from "../schema/fields";
import { addressOf, useOffers } from "../transports/addresses";
import { Offers } from "../transports/Offers";
import { CopyButton } from "../ui/Controls";
import { count } from "../ui/format";
import { extensionLink } from "../ui/links";
import { Section } from "../ui/Page";
import { Notice, Stats } from "../ui/Status";
import { withParams } from "../ui/useParams";
import { partLink, valuesAt } from "./document";
import { entriesOf, type Entry } from "./entries";

export function Summary({ zone, schema }: { zone: ZoneDocument; schema: Schema }) {
  const isOperator = useCan("operator");
  const [types, rooms] = [entriesOf(zone, schema, "room_types"), entriesOf(zone, schema, "rooms")];
  const offers = useOffers().data;
  const game = offers?.find(({ transport }) => transport === "http");
  const joinable = [...types, ...rooms].find(
    ({ kind, name, enabled }) => enabled && valuesAt(zone, [kind, name, "client_join"]) !== false,
  );
  const limit =
    valuesAt(zone, ["max_users"]) ?? fieldsOf(schema).find(({ key }) => key === "max_users")?.schema.default;
  const script = zone.extension ? <Link href={extensionLink(zone.extension)}>{zone.extension}</Link> : "None";
  const addRooms = (
    <Link className="button primary" href={partLink(zone.name, ["rooms"])}>
      Add one
    </Link>
  );
  return (
    <>
      {zone.values && types.length + rooms.length === 0 && (
        <Notice tone="info" action={isOperator && addRooms}>
          <strong>There is nothing to join yet.</strong> Players need a room or a room type.
        </Notice>
      )}
      <Stats
        stats={[
          {
            label: "Players",
            value: count(zone.users),
            note: typeof limit === "number" && `of ${count(limit)}`,
          },
          { label: "Open rooms", value: count(zone.rooms) },
          { label: "Room types", value: count(types.length) },
          { label: "Zone script", value: script },
        ]}
      />
      <div className="columns">
        {game && <Connect zone={zone.name} entry={joinable} game={game} />}
        <Elsewhere zone={zone} />
      </div>
      {offers && (
        <Section
          title="Transports"
          note="An SDK finds these at that address, and falls back by itself."
          padded
        >
          <Offers offers={offers} />
        </Section>
      )}
    </>
  );
}

function Connect({ zone, entry, game }: { zone: string; entry?: Entry; game: TransportOffer }) {
  const address = addressOf(game);
  const join = entry?.kind === "room_types" ? "joinType" : "join";
  const example = [
    `import { connect } from "innkeep";`,
    "",
    "const client = await connect({",
    `  url: "${address}",`,
    `  zone: ${JSON.stringify(zone)},`,
    "});",
    ...(entry
      ? [
          `const room = await client.${join}(${JSON.stringify(entry.name)});`,
          `room.on("change", (view) => console.log(view));`,
        ]
      : []),
  ].join("\n");
  return (
    <Section title="Connect" padded>
      <div className="stack">
        <div className="zones-copy">
          <pre aria-label="Address">{address}</pre>
          <CopyButton label="Copy the address" text={address} />
        </div>
        <div className="zones-copy">
          <pre aria-label="Example" tabIndex={0}>
            {example}
          </pre>
          <CopyButton label="Copy the example" text={example} />
        </div>
        <small className="muted">
          A page that the server itself serves imports <code>/sdk/innkeep.js</code>, and needs no{" "}
          <code>url</code>. Behind a proxy, use the proxy's address.
        </small>
      </div>
    </Section>
  );
}

function Elsewhere({ zone: { name, extension, state } }: { zone: ZoneDocument }) {
  const filtered = (path: string) => withParams(path, { zone: name });
  const hasScript = !!extension && (state === "running" || state === "maintenance");
  const links = [
    { icon: DoorOpen, label: "Live rooms", about: "Members, vars and timers", href: filtered("/rooms") },
    {
      icon: Users,
      label: "Players online",
      about: "Their rooms, ping and traffic",
      href: filtered("/users"),
    },
    hasScript && {
      icon: FileCode,
      label: "The zone's script",
      about: "Its state and timers",
      href: partLink(name, ["script"]),
    },
    {
      icon: ScrollText,
      label: "Log",
      about: "What its scripts print, and their errors",
      href: filtered("/logs"),
    },
    useCan("operator") && {
      icon: Database,
      label: "Stored data",
      about: "What its scripts have kept",
      href: storeLink(name),
    },
  ];
  return (
    <Section title="In this zone">
      {links
        .filter((link) => link !== false)
        .map(({ icon: Icon, label, about, href }) => (
          <Link key={label} className="zones-link" href={href}>
            <Icon />
            <span>
              <strong>{label}</strong>
              <small className="muted">{about}</small>
            </span>
            <ChevronRight />
          </Link>
        ))}
    </Section>
  );
}
