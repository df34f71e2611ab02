// A page about the players of one zone. The URL names it, or else it is the one that was last chosen.

import { Boxes } from "lucide-react";
import { Fragment, type ReactNode, useEffect } from "react";
import { Link } from "wouter";
import { navigate } from "wouter/use-browser-location";

import { $api } from "../api/client";
import { Loaded } from "../ui/Loaded";
import { Empty, Page } from "../ui/Page";
import { useParams, withParams } from "../ui/useParams";
import "./players.css";

const LAST_ZONE = "players/zone";

/** For what the zone's room has to read from the store, between its players' requests. */
export const SLOW_POLL = { refetchInterval: 3000 };

interface Props {
  title: string;
  description: string;
  actions?: (zone: string) => ReactNode;
  children: (zone: string) => ReactNode;
}

export function ZonedPage({ title, description, actions, children }: Props) {
  const [param] = useParams();
  const query = $api.useQuery("get", "/api/zones", {}, { refetchInterval: 5000 });
  const names = query.data?.map(({ name }) => name) ?? [];
  const zone =
    param("zone") || (names.find((name) => name === sessionStorage.getItem(LAST_ZONE)) ?? names[0]);
  useEffect(() => {
    if (zone) sessionStorage.setItem(LAST_ZONE, zone);
  }, [zone]);

  const controls = zone && (
    <>
      <select
        className="players-zone"
        aria-label="Zone"
        value={zone}
        onChange={({ target }) => navigate(withParams(location.pathname, { zone: target.value }))}
      >
        {[...new Set([...names, zone])].map((name) => (
          <option key={name} value={name}>
            {name}
          </option>
        ))}
      </select>
      {actions?.(zone)}
    </>
  );
  const zones = (
    <Link className="button" href="/zones">
      Go to Zones
    </Link>
  );
  return (
    <Page {...{ title, description }} actions={controls}>
      {zone ? (
        <Fragment key={zone}>{children(zone)}</Fragment>
      ) : (
        <div className="card">
          <Loaded query={query}>
            {() => <Empty icon={Boxes} title="No zone is running" action={zones} />}
          </Loaded>
        </div>
      )}
    </Page>
  );
}
