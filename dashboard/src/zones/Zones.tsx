// Which page each URL under /zones shows.

import { Route, Switch } from "wouter";
import { ZoneList } from "./ZoneList";
import { ZonePage } from "./ZonePage";
import "./zones.css";

export function Zones() {
  return (
    <Switch>
      <Route<{
        zone: string;
        tab: string;
        entry: string;
        stream: string;
      }> path="/zones/:zone/:tab/:entry/streams/:stream">
        {({ zone, ...part }) => <ZonePage key={zone} name={zone} {...part} />}
      </Route>
      <Route<{ zone: string; tab?: string; entry?: string }> path="/zones/:zone/:tab?/:entry?">
        {({ zone, tab, entry }) => <ZonePage key={zone} name={zone} tab={tab} entry={entry} />}
      </Route>
      <Route>
        <ZoneList />
      </Route>
    </Switch>
  );
}
