// Picks the screen from who is visiting.

import { useQuery } from "@tanstack/react-query";
import { visitorQuery } from "./api/queries";
import { SessionContext } from "./api/session";
import { Door } from "./entry/Door";
import { Login } from "./entry/Login";
import { Setup } from "./entry/Setup";
import { Pages } from "./shell/Pages";
import { Shell } from "./shell/Shell";
import { useLastError } from "./ui/Loaded";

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
    <SessionContext value={visitor}>
      <Shell error={error}>
        <Pages />
      </Shell>
    </SessionContext>
  );
}
