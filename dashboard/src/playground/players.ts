// All the test players. They live outside React, so that they play on while another page is open.

import { useEffect, useState, useSyncExternalStore } from "react";

import { createStore } from "../ui/store";
import { Player, type Login } from "./player";

export const MOST_PLAYERS = 12;

const players = createStore<Player[]>([]);
let lastSerial = 0;

export function addPlayer(login: Login): void {
  const player = new Player(++lastSerial, login, () => players.set([...players.get()]));
  players.set([...players.get(), player]);
  player.connect();
}

export function removePlayer(player: Player): void {
  player.quit();
  players.set(players.get().filter((other) => other !== player));
}

/** Redraws when a player comes, goes, connects or disconnects. */
export function usePlayers(): Player[] {
  return useSyncExternalStore(players.subscribe, players.get);
}

export function useOnlinePlayers(): number {
  return usePlayers().filter(({ status }) => status.is === "online").length;
}

/** Redraws whenever anything about this player changes. */
export function useWatched(player: Player): number {
  return useSyncExternalStore(player.watch, player.version);
}

/** State that is kept with the player. A component must keep to one `name` for as long as it is mounted. */
export function useKept<T>(player: Player, name: string, initial: T): [T, (value: T) => void] {
  const [value, setValue] = useState(() =>
    player.drafts.has(name) ? (player.drafts.get(name) as T) : initial,
  );
  const keep = (next: T) => {
    player.drafts.set(name, next);
    setValue(next);
  };
  return [value, keep];
}

/** For the component that is mounted only while an admin is logged in. */
export function useEndPlayersOnLeave(): void {
  useEffect(() => {
    const removeAll = () => players.get().forEach(removePlayer);
    addEventListener("pagehide", removeAll);
    return () => {
      removeEventListener("pagehide", removeAll);
      removeAll();
    };
  }, []);
}
