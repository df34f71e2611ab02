//! The requests that a role may be allowed or denied, and the fields of those that have no type of their own.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::form::Kind::{
    Address, Count, Data, Flag, Line, Map, Name, Number, OneOf, Password, Room, Search, User,
};
use super::form::{self, Field, Kind, may, must};
use crate::community::Role;
use crate::community::expression::Subject;
use crate::refusal::Refusal;
use crate::snapshot::Unreadable;
use crate::snapshot::codec::{Reader, Stored, write_bytes};
use crate::value::Value;

macro_rules! ops {
    ($($variant:ident $name:literal [$($field:expr),*],)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
        #[schemars(inline)]
        pub enum Op {
            $(#[serde(rename = $name)] $variant,)*
        }

        impl Op {
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }

            fn fields(self) -> &'static [Field] {
                match self { $(Self::$variant => const { &[$($field),*] },)* }
            }
        }
    };
}

const USER: Field = must("user", User);
const ROOM: Field = must("room", Room);
const REASON: Field = may("reason", Line(500));
const TITLE: Field = may("title", Line(64));
const SEATS: Field = may("max_users", Count(1, 100_000));
const LIMIT: Field = may("limit", Count(1, 1000));
const INVITATION: Field = must("invitation", Name);
const TERM: Field = may("seconds", Count(1, 100 * 365 * 24 * 3600));
const STREAM: Field = must("stream", Name);
const PLACE: Kind = Count(0, 1 << 40);

ops! {
    Join "join" [],
    Call "call" [],
    Input "input" [],
    Set "set" [],
    Relay "relay" [],
    Chat "chat" [],
    Rooms "rooms" [],

    Register "register" [may("name", Name), may("password", Password), may("device", Kind::Device)],
    Account "account" [],
    ChangePassword "change_password" [must("password", Password), must("new_password", Password)],
    RevokeToken "revoke_token" [may("token", Name)],
    LoginHistory "login_history" [may("user", User)],
    ExportAccount "export_account" [],
    DeleteAccount "delete_account" [may("password", Password)],
    SetProfile "set_profile" [must("profile", Map(16 << 10))],
    SetRole "set_role" [USER, must("role", OneOf(&["player", "moderator", "admin"]))],

    WatchRooms "watch_rooms" [may("group", Name)],
    UnwatchRooms "unwatch_rooms" [may("group", Name)],
    SwitchSeat "switch_seat" [ROOM, must("spectate", Flag)],
    CreateRoom "create_room" [
        must("type", Name), TITLE, may("password", Password), may("hidden", Flag), SEATS,
        may("vars", Map(64 << 10)), may("options", Map(usize::MAX))
    ],
    EditRoom "edit_room" [
        ROOM, TITLE, may("password", Password), may("hidden", Flag), may("locked", Flag), SEATS, may("owner", User)
    ],
    RemoveUser "remove_user" [ROOM, USER, REASON],
    CloseRoom "close_room" [ROOM],

    FindUsers "find_users" [may("where", Search(Subject::User)), may("after", User), LIMIT],
    QuickJoin "quick_join" [
        may("type", Name), may("group", Name), may("where", Search(Subject::Room)), may("or_create", Flag),
        may("spectate", Flag), may("options", Map(usize::MAX))
    ],
    Invite "invite" [
        must("to", User), may("room", Room), may("party", Flag), may("seconds", Count(1, 3600)), may("data", Data(1024))
    ],
    AnswerInvitation "answer_invitation" [INVITATION, must("accept", Flag)],
    CancelInvitation "cancel_invitation" [INVITATION],
    LeaveParty "leave_party" [may("user", User)],
    Queue "queue" [must("queue", Name), may("properties", Map(1024)), may("skill", Number)],
    Unqueue "unqueue" [],
    Status "status" [],

    Friends "friends" [],
    AddFriend "add_friend" [may("user", User), may("name", Name)],
    RemoveFriend "remove_friend" [USER],
    Block "block" [USER],
    Unblock "unblock" [USER],
    SetPresence "set_presence" [may("status", Line(140)), may("invisible", Flag)],

    Leaderboard "leaderboard" [
        must("board", Name), may("view", OneOf(&["top", "around", "friends"])), may("limit", Count(1, 100)),
        may("offset", PLACE), may("periods_ago", PLACE)
    ],
    SubmitScore "submit_score" [must("board", Name), must("score", Number)],

    Kick "kick" [USER, REASON],
    Mute "mute" [may("user", User), may("address", Address), REASON, TERM, may("with_address", Flag)],
    Ban "ban" [may("user", User), may("address", Address), REASON, TERM, may("with_address", Flag)],
    Unmute "unmute" [may("user", User), may("address", Address)],
    Unban "unban" [may("user", User), may("address", Address)],
    Sanctions "sanctions" [may("after", Name), LIMIT],
    Report "report" [USER, must("reason", Line(500))],
    Reports "reports" [may("after", Name), LIMIT],
    DismissReports "dismiss_reports" [USER],

    Publish "publish" [ROOM, STREAM, may("info", Map(1024))],
    Unpublish "unpublish" [ROOM, STREAM],
    Subscribe "subscribe" [ROOM, STREAM, may("users", Kind::Users(1000))],
    Unsubscribe "unsubscribe" [ROOM, STREAM],
}

const _: () = assert!(Op::ALL.len() <= u64::BITS as usize, "an OpSet has a bit for each");

impl Op {
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|op| op.name() == name)
    }

    /// Unless the zone file says otherwise.
    pub fn least_role(self) -> Role {
        match self {
            Self::SetRole => Role::Admin,
            Self::Kick | Self::Mute | Self::Ban | Self::Unmute | Self::Unban => Role::Moderator,
            Self::Sanctions | Self::Reports | Self::DismissReports => Role::Moderator,
            _ => Role::Guest,
        }
    }

    pub fn needs_account(self) -> bool {
        let is_care = matches!(
            self,
            Self::ChangePassword | Self::RevokeToken | Self::ExportAccount | Self::DeleteAccount
        );
        is_care
            || matches!(
                self,
                Self::Account | Self::LoginHistory | Self::Friends | Self::AddFriend | Self::RemoveFriend
            )
    }

    /// Whether it goes to the room that it names, and not to the zone.
    pub(super) fn is_for_room(self) -> bool {
        matches!(self, Self::EditRoom | Self::RemoveUser | Self::CloseRoom) || self.is_for_media()
    }

    pub(crate) fn is_for_media(self) -> bool {
        matches!(self, Self::Publish | Self::Unpublish | Self::Subscribe | Self::Unsubscribe)
    }

    /// `fields` is a map. Afterwards, each of them can be read as its kind without a further check.
    pub fn check(self, fields: &Value) -> Result<(), Refusal> {
        form::check(self.name(), self.fields(), fields)
    }
}

impl Stored for Op {
    fn write(&self, out: &mut Vec<u8>) {
        write_bytes(self.name().as_bytes(), out);
    }

    fn read(from: &mut Reader) -> Result<Self, Unreadable> {
        Self::named(&from.take::<String>()?)
            .ok_or_else(|| Unreadable::because("a request is of no known kind"))
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct OpSet(u64);

crate::stored_struct!(OpSet { 0 });

impl OpSet {
    pub fn contains(self, op: Op) -> bool {
        self.0 >> op as u32 & 1 == 1
    }
}

impl FromIterator<Op> for OpSet {
    fn from_iter<I: IntoIterator<Item = Op>>(ops: I) -> Self {
        Self(ops.into_iter().fold(0, |bits, op| bits | 1 << op as u32))
    }
}
