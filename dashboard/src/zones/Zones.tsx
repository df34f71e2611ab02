// Which page each URL under /zones shows.

import { Route, Switch } from "wouter";
import { ZoneList } from "./ZoneList";
import { ZonePage } from "./ZonePage";
import "./zones.css";

export function Zones() {
  return (
    <Switch>
      <Route<{ zone: string; tab?: string; room?: string }> path="/zones/:zone/:tab?/:room?">
        {({ zone, tab, room }) => <ZonePage key={zone} name={zone} tab={tab} room={room} />}
      </Route>
      <Route>
        <ZoneList />
      </Route>
    </Switch>
  );
}
