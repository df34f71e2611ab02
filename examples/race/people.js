// Who is in the room, and the player's friends wherever they are. The SDK keeps both lists current.

import { byId, element, redraw } from "../kit/dom.js";
import { logNote, logProblem } from "./chat.js";
import { nameTag } from "./names.js";

/** @import { Client, Contact, FriendLists, Member, Room, User } from "/sdk/innkeep.js" */

/**
 * @param {Client} client
 * @param {(user: User) => void} whisperTo
 * @returns {(room: Room) => void} for each room that the player comes into
 */
export function watchPeople(client, whisperTo) {
  const { friends } = client;
  /** @type {Room | undefined} */
  let room;

  function show() {
    const { lists } = friends;
    const members = Object.entries(room?.view.users ?? {});
    redraw(
      byId("here", HTMLElement),
      members.map(([id, member]) => memberRow(id, member, lists)),
    );
    redraw(byId("friends", HTMLElement), lists ? friendRows(lists) : []);
    byId("guest-note", HTMLElement).hidden = client.account.exists;
    byId("befriend", HTMLFormElement).hidden = !client.account.exists;
  }

  /**
   * @param {string} id
   * @param {Member} member
   * @param {FriendLists | undefined} lists
   */
  function memberRow(id, { name, role, spectator }, lists) {
    const isMe = id === client.user.id;
    const notes = [isMe && "you", !role && "guest", spectator && "watching"].filter(Boolean).join(", ");
    const known = lists && [lists.friends, lists.incoming, lists.outgoing, lists.blocked].flat();
    const isStranger = role && known?.every((contact) => contact.id !== id);
    const add = isStranger && !isMe ? [button("Add friend", id, () => friends.add(id))] : [];
    return row({ id, name }, notes, ...add);
  }

  /** @param {FriendLists} lists */
  function friendRows({ incoming, friends: all, outgoing, blocked }) {
    return [
      ...incoming.map(({ id, name }) =>
        row(
          { id, name },
          "",
          button("Accept", id, () => friends.add(id)),
          button("Decline", id, () => friends.remove(id)),
          button("Block", id, () => friends.block(id)),
        ),
      ),
      ...all
        .toSorted((a, b) => Number(b.online) - Number(a.online))
        .map((friend) =>
          row(
            friend,
            friend.online ? (friend.status ?? "Online") : "Offline",
            button("Whisper", friend.id, () => whisperTo(friend)),
            button("Remove", friend.id, () => friends.remove(friend.id)),
          ),
        ),
      ...outgoing.map((asked) =>
        row(
          asked,
          "Asked",
          button("Withdraw", asked.id, () => friends.remove(asked.id)),
        ),
      ),
      ...blocked.map((foe) =>
        row(
          foe,
          "Blocked",
          button("Unblock", foe.id, () => friends.unblock(foe.id)),
        ),
      ),
    ];
  }

  function loadFriends() {
    if (client.account.exists && !friends.lists) friends.load().catch(logProblem);
  }

  const name = byId("friend-name", HTMLInputElement);
  byId("befriend", HTMLFormElement).addEventListener("submit", (event) => {
    event.preventDefault();
    friends.add({ name: name.value.trim() }).then(() => (name.value = ""), logProblem);
  });
  friends.on("change", show);
  friends.on("tie", (tie) => {
    if (tie.state === "incoming") logNote(nameTag(tie.name), " asks to be your friend.");
  });
  client.account.on("change", loadFriends);
  loadFriends();

  return (next) => {
    room = next;
    next.on("change", (_view, patch) => patch.users && show());
    show();
  };
}

/**
 * @param {Contact} person
 * @param {string} note
 * @param {HTMLElement[]} buttons
 */
function row({ name = "Somebody" }, note, ...buttons) {
  const actions = element("span", { className: "actions" }, ...buttons);
  return element("li", {}, nameTag(name), element("span", { className: "quiet" }, note), actions);
}

/**
 * @param {string} label
 * @param {string} userId part of the button's id, by which a redraw tells rows apart and keeps the focus
 * @param {() => unknown} act
 */
function button(label, userId, act) {
  const onclick = () => Promise.resolve(act()).catch(logProblem);
  return element(
    "button",
    { id: `${label.replace(" ", "-")}-${userId}`, className: "small", onclick },
    label,
  );
}
