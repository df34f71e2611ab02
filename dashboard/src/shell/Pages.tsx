// Which page each URL shows. A page's code is fetched when it is first opened.

import { Compass } from "lucide-react";
import { type ComponentType, lazy, Suspense } from "react";
import { Link, Redirect, Route, Switch, useLocation } from "wouter";
import { Loading } from "../ui/Loaded";
import { Empty, Page } from "../ui/Page";
import { Fallback } from "./Fallback";

function page<Props>(load: () => Promise<ComponentType<Props>>): ComponentType<Props> {
  return lazy(async () => ({ default: await load() })) as ComponentType<Props>;
}

const Overview = page(async () => (await import("../overview/Overview")).Overview);
const Rooms = page(async () => (await import("../monitor/Rooms")).Rooms);
const RoomPage = page(async () => (await import("../monitor/RoomPage")).RoomPage);
const Users = page(async () => (await import("../monitor/Users")).Users);
const UserPage = page(async () => (await import("../monitor/UserPage")).UserPage);
const ZoneScriptPage = page(async () => (await import("../monitor/ZoneScriptPage")).ZoneScriptPage);
const Logs = page(async () => (await import("../logs/Logs")).Logs);
const Accounts = page(async () => (await import("../players/Accounts")).Accounts);
const AccountPage = page(async () => (await import("../players/AccountPage")).AccountPage);
const Moderation = page(async () => (await import("../players/Moderation")).Moderation);
const Leaderboards = page(async () => (await import("../players/Leaderboards")).Leaderboards);
const BoardPage = page(async () => (await import("../players/BoardPage")).BoardPage);
const Matchmaking = page(async () => (await import("../players/Matchmaking")).Matchmaking);
const Zones = page(async () => (await import("../zones/Zones")).Zones);
const Extensions = page(async () => (await import("../extensions/Extensions")).Extensions);
const Data = page(async () => (await import("../data/Data")).Data);
const Playground = page(async () => (await import("../playground/Playground")).Playground);
const Recordings = page(async () => (await import("../recordings/Recordings")).Recordings);
const Backups = page(async () => (await import("../backups/Backups")).Backups);
const Nodes = page(async () => (await import("../nodes/Nodes")).Nodes);
const Settings = page(async () => (await import("../settings/Settings")).Settings);
const Admins = page(async () => (await import("../admins/Admins")).Admins);
const AuditLog = page(async () => (await import("../admins/AuditLog")).AuditLog);

export function Pages() {
  const [path] = useLocation();
  return (
    <Fallback key={path.split("/")[1]}>
      <Suspense fallback={<Loading />}>
        <Switch>
          <Route path="/">{() => <Overview />}</Route>
          <Route path="/rooms">{() => <Rooms />}</Route>
          <Route path="/rooms/:id">{({ id }) => <RoomPage key={id} id={id} />}</Route>
          <Route path="/users">{() => <Users />}</Route>
          <Route path="/users/:id">{({ id }) => <UserPage key={id} id={id} />}</Route>
          <Route path="/logs">{() => <Logs />}</Route>
          <Route path="/accounts">{() => <Accounts />}</Route>
          <Route path="/accounts/:zone/:id">
            {({ zone, id }) => <AccountPage key={`${zone}/${id}`} {...{ zone, id }} />}
          </Route>
          <Route path="/moderation">{() => <Moderation showsReports={false} />}</Route>
          <Route path="/moderation/reports">{() => <Moderation showsReports />}</Route>
          <Route path="/leaderboards">{() => <Leaderboards />}</Route>
          <Route path="/leaderboards/:zone/:name">
            {({ zone, name }) => <BoardPage key={`${zone}/${name}`} {...{ zone, name }} />}
          </Route>
          <Route path="/matchmaking">{() => <Matchmaking />}</Route>
          <Route path="/zones/:zone/script">{({ zone }) => <ZoneScriptPage key={zone} zone={zone} />}</Route>
          <Route path="/zones/*?">{() => <Zones />}</Route>
          <Route path="/extensions/*?">{() => <Extensions />}</Route>
          <Route path="/data/*?">{() => <Data />}</Route>
          <Route path="/playground">{() => <Playground />}</Route>
          <Route path="/nodes">{() => <Nodes />}</Route>
          <Route path="/settings/*?">{() => <Settings />}</Route>
          <Route path="/recordings">{() => <Recordings />}</Route>
          <Route path="/backups">{() => <Backups />}</Route>
          <Route path="/admins">{() => <Admins />}</Route>
          <Route path="/audit">{() => <AuditLog />}</Route>
          <Route path="/setup">{() => <Redirect to="/" replace />}</Route>
          <Route>
            <Page title="Not found">
              <Empty
                icon={Compass}
                title="The dashboard has no such page"
                action={<Link href="/">Go to the overview</Link>}
              />
            </Page>
          </Route>
        </Switch>
      </Suspense>
    </Fallback>
  );
}
