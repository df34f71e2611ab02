// What scripts have stored: everything under /data.

import { Redirect, Route, Switch } from "wouter";
import { useCan } from "../api/session";
import { Restricted } from "../ui/Loaded";
import { Page } from "../ui/Page";
import { useParams } from "../ui/useParams";
import { Collections } from "./Collections";
import { Entries } from "./Entries";
import { Entry } from "./Entry";
import { NewEntry } from "./NewEntry";
import { Stores } from "./Stores";
import "./data.css";

export function Data() {
  const [param] = useParams();
  const [collection, key] = [param("collection"), param("key")];
  if (!useCan("operator")) {
    return (
      <Page title="Data">
        <Restricted to="operator">{null}</Restricted>
      </Page>
    );
  }

  return (
    <Switch>
      <Route path="/data" component={Stores} />
      <Route path="/data/:zone">{({ zone }) => <Collections key={zone} zone={zone} />}</Route>
      <Route path="/data/:zone/entries">
        {({ zone }) => <Entries key={`${zone}/${collection}`} place={{ zone, collection }} />}
      </Route>
      <Route path="/data/:zone/entry">
        {({ zone }) => (
          <Entry key={JSON.stringify([zone, collection, key])} place={{ zone, collection }} name={key} />
        )}
      </Route>
      <Route path="/data/:zone/new">
        {({ zone }) => <NewEntry key={`${zone}/${collection}`} place={{ zone, collection }} />}
      </Route>
      <Redirect to="/data" replace />
    </Switch>
  );
}
