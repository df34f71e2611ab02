// One test player: their connection, a tab for each seat, and their frames.

import { LogOut, Pencil, Plus, Unplug, X } from "lucide-react";
import { memo, useEffect, useRef, useState } from "react";
import { Link } from "wouter";

import type { Catalogue } from "../api/schema";
import { roomLink, userLink } from "../ui/links";
import { Menu } from "../ui/Menu";
import { Badge, Notice } from "../ui/Status";
import { withParams } from "../ui/useParams";
import { child } from "../value/json";
import { ValueTree } from "../value/ValueTree";
import { Composer } from "./Composer";
import { FrameList } from "./FrameList";
import { JoinForm } from "./JoinForm";
import { LoginDialog } from "./LoginDialog";
import { isAccount, ZONE_TAB, type Player, type Seat } from "./player";
import { removePlayer, useWatched } from "./players";
import { RefusalText } from "./RequestForm";

interface Props {
  player: Player;
  /** Absent while the zone is not running. */
  catalogue?: Catalogue;
}

const BADGES = {
  connecting: <Badge>Connecting…</Badge>,
  online: <Badge tone="good">Online</Badge>,
  dropped: <Badge tone="warn">Dropped</Badge>,
  offline: <Badge tone="error">Offline</Badge>,
};

export const PlayerCard = memo(function PlayerCard({ player, catalogue }: Props) {
  useWatched(player);
  const [isEditing, setEditing] = useState(false);
  const { status, login, notice } = player;
  const name = login.name ?? "Guest";
  const card = useRef<HTMLElement>(null);
  // A new player may land below the others, out of sight.
  useEffect(() => {
    if (player.status.is === "connecting") card.current?.scrollIntoView({ block: "nearest" });
  }, [player]);

  return (
    <article ref={card} className="card playground-player" aria-label={name}>
      <div className="playground-halves">
        <div>
          <header className="playground-player-head">
            <h2>{name}</h2>
            {BADGES[status.is]}
            {status.is === "online" && player.role !== "guest" && <Badge>{player.role}</Badge>}
            {status.is === "online" && (
              <Link className="mono" href={userLink(status.user.id)}>
                {status.user.id}
              </Link>
            )}
            <Menu
              label={`Actions for ${name}`}
              items={[
                { label: "Log in differently", icon: Pencil, onSelect: () => setEditing(true) },
                status.is === "online" && {
                  label: "Drop the link",
                  icon: Unplug,
                  onSelect: () => player.drop(),
                },
                { label: "Remove", icon: X, onSelect: () => removePlayer(player) },
              ]}
            />
          </header>
          <div className="stack playground-notices" aria-live="polite">
            {(status.is === "dropped" || status.is === "offline") && (
              <Notice tone="warn" action={<WaysBack player={player} />}>
                <strong>{status.title}.</strong>{" "}
                {status.refusal && <RefusalText refusal={status.refusal} zone={login.zone} />}
              </Notice>
            )}
            {status.is === "online" && player.queue !== undefined && <Waiting player={player} />}
            {notice && (
              <Notice
                tone="warn"
                action={
                  <button className="quiet icon" aria-label="Dismiss" onClick={() => player.tell(undefined)}>
                    <X />
                  </button>
                }
              >
                {notice}
              </Notice>
            )}
          </div>
          {(status.is === "online" || player.seats.length > 0) && <Seats {...{ player, catalogue }} />}
        </div>
        <FrameList player={player} />
      </div>
      {isEditing && (
        <LoginDialog
          title="Log in differently"
          login={login}
          onLogin={(next) => {
            player.login = next;
            player.connect();
          }}
          onClose={() => setEditing(false)}
        />
      )}
    </article>
  );
});

function Waiting({ player }: Props) {
  const { queue, login } = player;
  async function leave() {
    const reply = await player.request("unqueue");
    if (reply?.error) player.tell(`Could not leave the queue: ${reply.error.message}`);
  }
  return (
    <Notice tone="info" action={<button onClick={() => void leave()}>Leave the queue</button>}>
      Waiting in <Link href={withParams("/matchmaking", { zone: login.zone, queue })}>{queue}</Link>.
    </Notice>
  );
}

function WaysBack({ player }: Props) {
  const who = isAccount(player.login) ? "the same account" : "a new user";
  return (
    <>
      {player.status.is === "dropped" && (
        <button title="As the same user, with all that was missed" onClick={() => void player.resume()}>
          Resume
        </button>
      )}
      <button title={`As ${who}, who joins the same rooms`} onClick={() => player.connect()}>
        Log in again
      </button>
    </>
  );
}

function Seats({ player, catalogue }: Props) {
  const seat = player.seats.find(({ id }) => id === player.shown);
  const shown = seat?.id ?? (player.shown === ZONE_TAB ? ZONE_TAB : undefined);
  const tab = (id: string | undefined) => ({ "aria-pressed": id === shown, onClick: () => player.show(id) });
  const isOffline = player.status.is !== "online";

  return (
    <>
      <div className="playground-tabs" role="group" aria-label="Rooms">
        <button className="bare" {...tab(ZONE_TAB)}>
          Zone
        </button>
        {player.seats.map(({ id, name }) => (
          <button key={id} className="bare" {...tab(id)}>
            {name}
          </button>
        ))}
        <button className="bare" {...tab(undefined)}>
          <Plus /> Join a room
        </button>
      </div>
      <fieldset className="playground-part" disabled={isOffline}>
        {shown === undefined ? (
          catalogue && <JoinForm {...{ player, catalogue }} />
        ) : (
          <Composer key={shown} {...{ player, catalogue }} room={seat?.id} roomName={seat?.name} />
        )}
      </fieldset>
      {seat && <View key={seat.id} {...{ player, seat, isOffline }} />}
      {shown !== undefined && <HeardLines player={player} room={seat?.id} />}
    </>
  );
}

function View({ player, seat, isOffline }: { player: Player; seat: Seat; isOffline: boolean }) {
  const secret = ["users", player.userId ?? "", "secret"].reduce(child, seat.view);
  async function leave() {
    const reply = await player.request("leave", { room: seat.id });
    if (reply?.error) player.tell(`Could not leave ${seat.name}: ${reply.error.message}`);
  }
  return (
    <section className="playground-part" aria-label="View">
      <div className="playground-part-head">
        <h3>{isOffline ? "Last view" : "View"}</h3>
        <Link className="mono" href={roomLink(seat.id)}>
          {seat.id}
        </Link>
        <button className="quiet small" disabled={isOffline} onClick={() => void leave()}>
          <LogOut /> Leave
        </button>
      </div>
      <div className="playground-view">
        {secret !== undefined && (
          <ValueTree label={`Secret in ${seat.name}`} value={{ secret }} openDepth={1} />
        )}
        <ValueTree label={`View of ${seat.name}`} value={seat.view} openDepth={1} />
        {seat.rules !== undefined && (
          <ValueTree label={`Rules of ${seat.name}`} value={{ rules: seat.rules }} openDepth={0} />
        )}
      </div>
    </section>
  );
}

/** Private chat and the zone's messages, such as an announcement, show under every tab. */
function HeardLines({ player, room }: { player: Player; room?: string }) {
  const lines = player.heard.filter((line) => line.room === undefined || line.room === room);
  if (lines.length === 0) return null;
  return (
    <section className="playground-part" aria-label="Chat and messages">
      <div className="playground-part-head">
        <h3>Chat and messages</h3>
      </div>
      <ol className="playground-heard" tabIndex={0}>
        {lines.map(({ serial, from, text }) => (
          <li key={serial}>
            <strong>
              <bdi>{from}</bdi>
            </strong>{" "}
            <bdi>{text}</bdi>
          </li>
        ))}
      </ol>
    </section>
  );
}
