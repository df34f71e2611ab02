// Signing up, logging in and out, and playing as a guest. The browser keeps a token, and never the password.

import { connect, InnkeepError } from "/sdk/innkeep.js";
import { byId, element } from "../kit/dom.js";
import { showConnection, showDialog, showEnd, wasReloaded } from "../kit/door.js";
import { makeFields, makeTabs } from "./forms.js";

/** @import { Client, Credentials } from "/sdk/innkeep.js" */

/** @typedef {Omit<Credentials, "zone">} Way */

/** In `localStorage`, the account that this browser remembers. In `sessionStorage`, who plays in this tab. */
const KEY = "race.player";

/**
 * Asks who is playing, and then runs the game. After a reload of the page it asks nothing.
 * @param {(client: Client) => Promise<void>} play
 */
export function enter(play) {
  const [remembered, inThisTab] = [recall(localStorage), recall(sessionStorage)];
  const form = makeFields(remembered?.name ?? sessionStorage.getItem("name") ?? "");
  // A second window may be for a second player, so it does not take the account over unasked.
  const resume = element(
    "button",
    { type: "button", hidden: !remembered },
    `Continue as ${remembered?.name}`,
  );
  resume.addEventListener("click", () => logIn({ token: remembered?.token }));

  const ways = /** @type {const} */ (["Guest", "Sign up", "Log in"]);
  /** @type {(typeof ways)[number]} */
  let chosen = "Guest";
  const tabs = makeTabs(ways, (way) => {
    chosen = way;
    form.ask(way);
  });

  const dialog = showDialog(document.title, [resume, tabs, ...form.rows], () => {
    const name = form.name.value.trim();
    if (chosen === "Guest") logIn({ name });
    else logIn({ name, password: form.password.value, register: chosen === "Sign up" });
  });
  if (!remembered) form.name.focus();
  if (inThisTab && wasReloaded()) logIn(inThisTab.token ? { token: inThisTab.token } : inThisTab);

  /** @param {Way} way */
  function logIn(way) {
    resume.disabled = true;
    form.begin();
    connect({ zone: "race", storage: sessionStorage, ...way })
      .then(start, askAgain)
      .catch(showEnd);
  }

  /** @param {Client} client */
  async function start(client) {
    showConnection(client);
    showAccount(client);
    await play(client);
    dialog.remove();
  }

  /** @param {unknown} error */
  function askAgain(error) {
    const isStale = error instanceof InnkeepError && error.code === "bad_token";
    if (isStale) forget();
    resume.hidden ||= isStale;
    resume.disabled = false;
    form.refuse(isStale ? "That login has run out. Please log in again." : error);
  }
}

/** @param {Client} client */
function showAccount(client) {
  const signUp = byId("sign-up", HTMLButtonElement);
  const show = () => {
    const player = JSON.stringify({ name: client.user.name, token: client.token });
    sessionStorage.setItem(KEY, player);
    if (client.token) localStorage.setItem(KEY, player);
    byId("me", HTMLElement).textContent = client.user.name;
    signUp.hidden = client.account.exists;
  };
  show();
  client.account.on("change", show);
  signUp.addEventListener("click", () => askForPassword(client));
  byId("log-out", HTMLButtonElement).addEventListener("click", () => void logOut(client));
  byId("account", HTMLElement).hidden = false;
}

/**
 * A guest who signs up keeps their id, and with it their seat and their best time.
 * @param {Client} client
 */
function askForPassword(client) {
  const form = makeFields(client.user.name);
  form.ask("Sign up");
  const cancel = element("button", { type: "button" }, "Not now");
  const dialog = showDialog("Sign up", [...form.rows, cancel], () => {
    form.begin();
    client.account
      .register({ name: form.name.value.trim(), password: form.password.value })
      .then(() => dialog.remove(), form.refuse);
  });
  cancel.addEventListener("click", () => dialog.remove());
  dialog.addEventListener("cancel", () => dialog.remove());
  form.password.focus();
}

/** @param {Client} client */
async function logOut(client) {
  const { token } = client;
  if (token && client.state === "connected") await client.account.revokeToken(token).catch(console.warn);
  await client.close();
  if (token) forget();
  sessionStorage.removeItem(KEY);
  location.reload();
}

/**
 * @param {Storage} storage
 * @returns {{ name: string, token?: string } | null}
 */
function recall(storage) {
  return JSON.parse(storage.getItem(KEY) ?? "null");
}

function forget() {
  for (const storage of [localStorage, sessionStorage]) storage.removeItem(KEY);
}
