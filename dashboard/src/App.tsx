// Picks the screen from who is visiting and from the URL.

import { useQuery } from "@tanstack/react-query";
import { Redirect, Route, Switch } from "wouter";
import { visitorQuery } from "./api/queries";
import { Door } from "./entry/Door";
import { Login } from "./entry/Login";
import { Setup } from "./entry/Setup";
import { Overview } from "./overview/Overview";
import { Shell } from "./Shell";
import { useLastError } from "./ui/useLastError";

export function App() {
  const query = useQuery(visitorQuery);
  const error = useLastError(query);
  const visitor = query.data;

  if (visitor === undefined) {
    return error && <Door title="The dashboard cannot open">{error.message}</Door>;
  }
  if (visitor === "setup_required") return <Setup />;
  if (visitor === "not_logged_in") return <Login />;
  return (
    <Shell session={visitor}>
      <Switch>
        <Route path={/^\/(?:zones\/(?<zone>[^/]+))?$/}>{({ zone }) => <Overview zoneName={zone} />}</Route>
        <Redirect to="/" replace />
      </Switch>
    </Shell>
  );
}
