// The public face of the `innkeep` package.

export type { Client, ClientEvents } from "./client.js";
export type {
  Account,
  AccountDetails,
  AccountEvents,
  AccountExport,
  PastLogin,
  Registration,
} from "./community/account.js";
export type * from "./community/expression.js";
export type {
  Contact,
  Friend,
  FriendLists,
  Friends,
  FriendsEvents,
  Presence,
  Tie,
} from "./community/friends.js";
export type {
  Invitation,
  InvitationEnd,
  Invitations,
  InvitationsEvents,
  InviteOptions,
  PartyInvitation,
  RoomInvitation,
} from "./community/invitations.js";
export type * from "./community/leaderboards.js";
export type {
  Moderation,
  ModerationEvents,
  Page,
  Paging,
  Reported,
  Sanction,
  SanctionOptions,
  Target,
  Warning,
} from "./community/moderation.js";
export type { Party, PartyDetails, PartyEvents } from "./community/party.js";
export type { Matched, Queue, QueueChange, QueueEvents, QueueOptions, Ticket } from "./community/queue.js";
export type { RoomList, RoomListChange, RoomListEvents } from "./community/room-lists.js";
export { connect } from "./connect.js";
export type { ConnectOptions } from "./connect.js";
export type { Credentials } from "./credentials.js";
export { InnkeepError } from "./error.js";
export type { ErrorCode, LocalErrorCode, ServerErrorCode } from "./error.js";
export type * from "./joining.js";
export type { Unsubscribe } from "./listeners.js";
export type { LocalClock } from "./local-clock.js";
export type * from "./media/types.js";
export type { NetworkConditions } from "./network.js";
export type { Delivery, Reach, Room, RoomEdit, RoomEvents, VarsChange } from "./room.js";
export type * from "./scene/types.js";
export type { TokenStorage } from "./token.js";
export type * from "./types.js";
