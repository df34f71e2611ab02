// The busiest zones, each with its share of the players.

import { Boxes } from "lucide-react";
import { useId } from "react";
import { Link } from "wouter";
import { $api } from "../api/client";
import type { ZoneFileSummary } from "../api/schema";
import { count, plural } from "../ui/format";
import { zoneLink } from "../ui/links";
import { Loaded } from "../ui/Loaded";
import { Empty } from "../ui/Page";
import { Badge } from "../ui/Status";

const MAX_SHOWN = 5;
const STATES = {
  running: null,
  maintenance: <Badge tone="warn">Maintenance</Badge>,
  disabled: <Badge>Disabled</Badge>,
  broken: <Badge tone="error">Broken</Badge>,
};

export function Zones() {
  const [query, id] = [$api.useQuery("get", "/api/zone-files"), useId()];
  const total = query.data?.items.length ?? 0;
  return (
    <section className="overview-card card" aria-labelledby={id}>
      <header>
        <h2 id={id}>Zones</h2>
        <span className="muted">{total > 0 && "by players"}</span>
        {total > MAX_SHOWN && <Link href="/zones">All {count(total)}</Link>}
      </header>
      <Loaded query={query}>{({ items }) => <Busiest zones={items} />}</Loaded>
    </section>
  );
}

function Busiest({ zones }: { zones: ZoneFileSummary[] }) {
  const players = zones.reduce((sum, { users }) => sum + users, 0);
  const busiest = [...zones].sort((left, right) => right.users - left.users).slice(0, MAX_SHOWN);
  if (zones.length === 0) {
    return (
      <Empty icon={Boxes} title="No zones yet">
        Players need one to log in to.
      </Empty>
    );
  }
  return (
    <ul className="overview-zones">
      {busiest.map(({ name, state, users, rooms }) => (
        <li key={name}>
          <Link href={zoneLink(name)}>
            <strong>{name}</strong>
            {STATES[state] ?? <small className="muted">{plural(rooms, "room")}</small>}
            <span className="overview-zone-players">
              {count(users)}
              <span className="unseen"> online</span>
            </span>
            <span className="overview-share">
              <span style={{ width: `${(100 * users) / Math.max(players, 1)}%` }} />
            </span>
          </Link>
        </li>
      ))}
    </ul>
  );
}
