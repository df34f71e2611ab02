// The live page: what is wrong, the zones, one zone's rooms and users, and the log.

import { useQuery } from "@tanstack/react-query";
import { problemsQuery, zonesQuery } from "../api/queries";
import { Log } from "../log/Log";
import { Empty } from "../ui/Section";
import { counted } from "./cells";
import "./overview.css";
import { Problems } from "./Problems";
import { Rooms } from "./Rooms";
import { Users } from "./Users";
import { Zones } from "./Zones";

export function Overview({ zoneName }: { zoneName: string | undefined }) {
  const zones = useQuery(zonesQuery).data;
  const problems = useQuery(problemsQuery).data;
  if (!zones || !problems) return <Empty title="Loading…" />;

  const chosen = zoneName === undefined ? zones[0] : zones.find((zone) => zone.name === zoneName);
  const total = (key: "users" | "rooms") => zones.reduce((sum, zone) => sum + zone[key], 0);
  return (
    <>
      <div className="page-head">
        <h1>Overview</h1>
        <p className="muted">
          {counted(total("users"), "user")} online · {counted(total("rooms"), "room")} ·{" "}
          {counted(zones.length, "zone")}
        </p>
      </div>
      <Problems problems={problems} />
      <Zones zones={zones} chosen={chosen} />
      {chosen && (
        <div className="side-by-side" key={chosen.name}>
          <Rooms zone={chosen.name} />
          <Users zone={chosen.name} />
        </div>
      )}
      {!chosen && zoneName !== undefined && (
        <div className="card">
          <Empty title={`There is no zone “${zoneName}”`}>Its file may have been renamed or deleted.</Empty>
        </div>
      )}
      <Log />
    </>
  );
}
