// A chat lobby with no script: rooms, presence and chat come with the server. See zones/chat.toml.

import { byId, element, redraw, setText } from "../kit/dom.js";
import { enter, explain } from "../kit/door.js";
import { logMessage, logNote } from "./log.js";

/** @import { Client, Room, User } from "/sdk/innkeep.js" */

const ROOM_LIST_MS = 3000;
const TYPING_PAUSE_MS = 4000;

const page = {
  rooms: byId("rooms", HTMLElement),
  people: byId("people", HTMLElement),
  typing: byId("typing", HTMLElement),
  composer: byId("composer", HTMLFormElement),
  recipient: byId("recipient", HTMLButtonElement),
  text: byId("text", HTMLInputElement),
};

class Lobby {
  #client;
  /** @type {Room | undefined} */
  #room;
  /** @type {User | undefined} who gets the next message, if not the whole room */
  #recipient;
  /** @type {Map<string, string>} by user id, since a private message gives only the id of its recipient */
  #recipientNames = new Map();
  /** @type {ReturnType<typeof setTimeout> | undefined} set while the room thinks that we are typing */
  #typingTimer;

  /** @param {Client} client */
  constructor(client) {
    this.#client = client;
    client.on("chat", ({ from, to, text }) => {
      const isMine = from.id === client.user.id;
      logMessage(
        from.name,
        text,
        isMine ? `privately to ${this.#recipientNames.get(to) ?? ""}` : "privately",
      );
    });

    client.on("missed", () => logNote("Some messages were lost while you were away."));

    const refresh = setInterval(() => {
      if (client.state === "connected") attempt(this.#showRooms());
    }, ROOM_LIST_MS);
    client.on("close", () => clearInterval(refresh));

    page.text.addEventListener("input", () => this.#setTyping(page.text.value !== "" && !this.#recipient));
    page.recipient.addEventListener("click", () => this.#address(undefined));
    page.composer.addEventListener("submit", (event) => {
      event.preventDefault();
      attempt(this.#send());
    });
  }

  /** Goes back to the room that a reload interrupted, or else to the first with a free seat. */
  async start() {
    const kept = this.#client.rooms.at(-1);
    if (kept) return this.#settleIn(kept);

    const rooms = await this.#client.listRooms();
    const free = rooms.find((room) => room.users < room.max_users);
    if (!free) throw new Error("Every room is full.");
    await this.#join(free.name);
  }

  /** @param {string} name */
  async #join(name) {
    if (name !== this.#room?.name) await this.#settleIn(await this.#client.join(name));
  }

  /**
   * The old room is left last, so that a full one costs nobody the seat that they have.
   * @param {Room} room
   */
  async #settleIn(room) {
    const { name } = room;
    this.#setTyping(false);
    this.#room = room;

    room.on("chat", ({ from, text }) => logMessage(from.name, text));
    room.on("userJoined", (_, user) => logNote(`${user.name} came in`));
    room.on("userLeft", (_, user) => logNote(`${user.name} left`));
    room.on("change", () => this.#showPeople());
    room.on("left", ({ reason }) => {
      if (room !== this.#room || reason === "disconnected") return;
      this.#room = undefined;
      this.#showPeople();
      logNote(`You are no longer in #${name}. Choose a room.`);
    });

    logNote(`You joined #${name}`);
    this.#showPeople();
    this.#address(undefined);
    // A reload forgets the timer that would have ended this.
    if (room.me.vars.typing) await room.set({ vars: { typing: false } });
    for (const other of this.#client.rooms) if (other !== this.#room) await other.leave();
    await this.#showRooms();
  }

  async #send() {
    const text = page.text.value.trim();
    if (text === "") return;
    page.text.value = "";
    this.#setTyping(false);
    // The sender gets each message too, so the log shows only what the server took.
    if (this.#recipient) await this.#client.chat(this.#recipient.id, text);
    else if (this.#room) await this.#room.chat(text);
    else logNote("Choose a room first.");
  }

  /** @param {User | undefined} recipient */
  #address(recipient) {
    this.#recipient = recipient;
    if (recipient) this.#recipientNames.set(recipient.id, recipient.name);
    page.recipient.hidden = !recipient;
    page.recipient.replaceChildren(element("bdi", {}, `To ${recipient?.name ?? ""}`), "×");
    page.text.placeholder = recipient ? "Privately" : `Message #${this.#room?.name ?? ""}`;
    page.text.focus();
  }

  /**
   * Typing is a var, not a message: a newcomer sees it at once, and it goes when its user does.
   * @param {boolean} typing
   */
  #setTyping(typing) {
    const wasTyping = this.#typingTimer !== undefined;
    clearTimeout(this.#typingTimer);
    this.#typingTimer = typing ? setTimeout(() => this.#setTyping(false), TYPING_PAUSE_MS) : undefined;
    if (this.#room && typing !== wasTyping) attempt(this.#room.set({ vars: { typing } }));
  }

  async #showRooms() {
    const rooms = await this.#client.listRooms();
    const buttons = rooms.map(({ id, name, users, max_users }) =>
      element(
        "button",
        { id, ariaCurrent: String(id === this.#room?.id), onclick: () => attempt(this.#join(name)) },
        element("bdi", {}, `#${name}`),
        element("span", { className: "quiet" }, users < max_users ? String(users) : "full"),
      ),
    );
    redraw(page.rooms, buttons);
  }

  #showPeople() {
    const myId = this.#client.user.id;
    const users = Object.entries(this.#room?.view.users ?? {});
    const buttons = users.map(([id, { name }]) =>
      element(
        "button",
        { id, disabled: id === myId, onclick: () => this.#address({ id, name }) },
        element("bdi", {}, name),
        element("span", { className: "quiet" }, id === myId ? "you" : ""),
      ),
    );
    redraw(page.people, buttons);

    // With no script to check them, other users' vars may hold anything.
    const typists = users.filter(([id, user]) => id !== myId && user.vars.typing === true);
    setText(page.typing, typingText(typists.map(([, user]) => user.name)));
  }
}

/** @param {string[]} names */
function typingText(names) {
  if (names.length === 0) return "";
  if (names.length > 2) return "Several people are typing…";
  return `${names.join(" and ")} ${names.length === 1 ? "is" : "are"} typing…`;
}

/**
 * Lets a request run, and logs the reason if it is refused.
 * @param {Promise<unknown>} request
 */
function attempt(request) {
  request.catch((/** @type {unknown} */ error) => logNote(explain(error)));
}

enter("chat", (client) => new Lobby(client).start());
