// Light or dark: as the system has it, unless this browser has been told otherwise.

import { useSyncExternalStore } from "react";
import { createStore } from "./store";

export type Theme = "light" | "dark";
export type ThemeChoice = Theme | "system";

const KEY = "innkeep.theme";
const systemIsDark = matchMedia("(prefers-color-scheme: dark)");
const state = createStore(apply());
systemIsDark.addEventListener("change", () => state.set(apply()));

function apply(): { choice: ThemeChoice; theme: Theme } {
  const stored = localStorage.getItem(KEY);
  const choice = stored === "light" || stored === "dark" ? stored : "system";
  const theme = choice !== "system" ? choice : systemIsDark.matches ? "dark" : "light";
  document.documentElement.dataset.theme = theme;
  return { choice, theme };
}

export function chooseTheme(choice: ThemeChoice): void {
  localStorage.setItem(KEY, choice);
  state.set(apply());
}

export function useThemeChoice(): ThemeChoice {
  return useSyncExternalStore(state.subscribe, state.get).choice;
}

/** For what is drawn on a canvas. By the time this changes, so have the CSS variables. */
export function useTheme(): Theme {
  return useSyncExternalStore(state.subscribe, state.get).theme;
}
