// Which view each URL under /extensions shows.

import { Route, Switch } from "wouter";
import { ExtensionPage } from "./ExtensionPage";
import { List } from "./List";
import "./extensions.css";

export function Extensions() {
  return (
    <Switch>
      <Route path="/extensions/:name/:tab?">
        {({ name, tab }) => <ExtensionPage key={name} name={name} tab={tab} />}
      </Route>
      <Route>{() => <List />}</Route>
    </Switch>
  );
}
