// Test players, who play a zone over the real protocol.

import { Boxes, Gamepad2, Plus } from "lucide-react";
import { useState } from "react";
import { Link } from "wouter";

import { $api } from "../api/client";
import type { ZoneSummary } from "../api/schema";
import { useCan } from "../api/session";
import { plural } from "../ui/format";
import { zoneLink } from "../ui/links";
import { Loaded, Restricted } from "../ui/Loaded";
import { Empty, Page } from "../ui/Page";
import { Notice } from "../ui/Status";
import { useParams } from "../ui/useParams";
import { LoginDialog } from "./LoginDialog";
import type { Player } from "./player";
import { PlayerCard } from "./PlayerCard";
import { addPlayer, MOST_PLAYERS, removePlayer, usePlayers } from "./players";
import "./playground.css";

const HEADING = {
  title: "Playground",
  description:
    "Test players join real rooms and write to the real store. They play on while you visit other pages.",
};

export function Playground() {
  const query = $api.useQuery("get", "/api/zones");
  const zone = useChosenZone(query.data ?? []);
  if (useCan("operator") && query.data && zone) return <ZonePlayground zone={zone} zones={query.data} />;

  const create = (
    <Link className="button primary" href="/zones">
      Go to Zones
    </Link>
  );
  return (
    <Page {...HEADING}>
      <div className="card">
        <Restricted to="operator">
          <Loaded query={query}>
            {() => (
              <Empty icon={Boxes} title="There is no zone to play in" action={create}>
                Create a zone with a room, or turn one on. Then try it here, with no client to write.
              </Empty>
            )}
          </Loaded>
        </Restricted>
      </div>
    </Page>
  );
}

/** Without one in the URL, it is where the newest test player is. */
function useChosenZone(zones: ZoneSummary[]): string | undefined {
  const [param] = useParams();
  const newest = usePlayers().at(-1)?.login.zone;
  return param("zone") || (newest ?? zones[0]?.name);
}

function freeName(players: Player[]): string {
  let number = 1;
  while (players.some(({ login }) => login.name === `Tester ${number}`)) number++;
  return `Tester ${number}`;
}

function ZonePlayground({ zone, zones }: { zone: string; zones: ZoneSummary[] }) {
  const [, setParams] = useParams();
  const [isAdding, setAdding] = useState(false);
  const everyone = usePlayers();
  const playersOf = (name: string) => everyone.filter(({ login }) => login.zone === name);
  const players = playersOf(zone);
  const isRunning = zones.some(({ name }) => name === zone);
  const { data: catalogue } = $api.useQuery(
    "get",
    "/api/zones/{zone}/catalogue",
    { params: { path: { zone } } },
    { enabled: isRunning },
  );

  const names = new Set([...zones.map(({ name }) => name), ...everyone.map(({ login }) => login.zone), zone]);
  const isFull = everyone.length >= MOST_PLAYERS;
  const add = (
    <button
      className="primary"
      disabled={isFull || !isRunning}
      title={isFull ? `There can be ${MOST_PLAYERS} test players, in all zones together.` : undefined}
      onClick={() => setAdding(true)}
    >
      <Plus /> Add player
    </button>
  );
  const actions = (
    <>
      <select aria-label="Zone" value={zone} onChange={({ target }) => setParams({ zone: target.value })}>
        {[...names].map((name) => (
          <option key={name} value={name}>
            {playersOf(name).length > 0 ? `${name} (${plural(playersOf(name).length, "player")})` : name}
          </option>
        ))}
      </select>
      {players.length > 1 && <button onClick={() => players.forEach(removePlayer)}>Remove all</button>}
      {add}
    </>
  );

  return (
    <Page {...HEADING} actions={actions}>
      {!isRunning && (
        <Notice tone="warn">
          The zone <Link href={zoneLink(zone)}>{zone}</Link> is not running.
        </Notice>
      )}
      {isRunning && catalogue && catalogue.rooms.length + catalogue.room_types.length === 0 && (
        <Notice
          tone="info"
          action={
            <Link className="button" href={zoneLink(zone)}>
              Add a room
            </Link>
          }
        >
          {zone} has no rooms and no room types yet, so players can log in but not join anything.
        </Notice>
      )}
      {players.length > 0 ? (
        <div className="playground-players">
          {players.map((player) => (
            <PlayerCard key={player.serial} {...{ player, catalogue }} />
          ))}
        </div>
      ) : (
        <div className="card">
          <Empty icon={Gamepad2} title={`No test players in ${zone}`}>
            Add a player, join a room and call its commands. Add another to see what each of them is told.
          </Empty>
        </div>
      )}
      {isAdding && (
        <LoginDialog
          title={`Add a player to ${zone}`}
          login={{ zone, name: freeName(everyone) }}
          onLogin={(login) => {
            addPlayer(login);
            setParams({ zone });
          }}
          onClose={() => setAdding(false)}
        />
      )}
    </Page>
  );
}
