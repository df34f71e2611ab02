//! Every request as every role, in a room and out of it, under the usual rights and under a zone's own.

use std::sync::atomic::{AtomicU32, Ordering};

use innkeep_core::protocol::Op;

use super::*;

const ROLES: [&str; 4] = ["guest", "player", "moderator", "admin"];
const FOR_MODERATORS: [&str; 8] =
    ["kick", "mute", "unmute", "ban", "unban", "sanctions", "reports", "dismiss_reports"];
/// Stands for a `denied` whose message blames the role.
const FORBIDDEN: &str = "forbidden";

const ZONE: &str = "
accounts.client_profile = true
leaderboards.points.client_submit = true
queues.den.min_users = 100
rooms.lobby = {}
room_types.den = {}
room_types.table = { extension = 'table', ownable = true, client_vars = true, max_spectators = 1, streams.voice = {} }
";
const TABLE: (&str, &str) = (
    "table",
    "function describe() return { commands = { reset = { role = 'moderator' } } } end
     function cmd_wave() end
     function cmd_reset() end
     function on_input() end",
);

/// A room that `host` owns, with `member` and `bystander` in it. `member` and `stranger` have the role on trial.
struct Scene {
    room: String,
    host: Client,
    member: Client,
    stranger: Client,
    bystander: Client,
}

impl Scene {
    async fn set(server: &Server, role: &str) -> Self {
        static PEOPLE: AtomicU32 = AtomicU32::new(0);
        let someone = async |role| {
            let name = format!("Person {}", PEOPLE.fetch_add(1, Ordering::Relaxed));
            if role == "guest" { guest(server, &name).await } else { account(server, &name, role).await }
        };
        let (mut host, mut member, stranger, mut bystander) =
            tokio::join!(someone("player"), someone(role), someone(role), someone("guest"));
        let (room, _) = create(&mut host, json!({ "type": "table" })).await;
        tokio::join!(join(&mut member, &room), join(&mut bystander, &room));
        Self { room, host, member, stranger, bystander }
    }

    /// A sound request, and what comes of it for a member whose role may make it.
    fn case(&self, op: Op, role: &str) -> (Value, &'static str) {
        let (room, host, guest) = (&self.room, &self.host.user_id, &self.bystander.user_id);
        let unless_guest = |otherwise| if role == "guest" { otherwise } else { "ok" };
        let (as_account, above_guest) = (unless_guest("needs_account"), unless_guest("denied"));
        let as_moderator = if ["moderator", "admin"].contains(&role) { "ok" } else { "denied" };
        let (fields, outcome) = match op {
            Op::Join => (json!({ "type": "den" }), "ok"),
            Op::Call => (json!({ "room": room, "cmd": "wave" }), "ok"),
            Op::Input => (json!({ "room": room }), "ok"),
            Op::Set => (json!({ "room": room, "vars": { "ready": true } }), "ok"),
            Op::Relay => (json!({ "room": room, "name": "wave" }), "ok"),
            Op::Chat => (json!({ "room": room, "text": "Hello" }), "ok"),
            Op::Rooms | Op::WatchRooms | Op::UnwatchRooms | Op::FindUsers => (json!({}), "ok"),
            Op::LeaveParty | Op::Unqueue | Op::Status | Op::Sanctions | Op::Reports => (json!({}), "ok"),

            Op::Register => (json!({ "device": format!("the device of {}", self.member.user_id) }), "ok"),
            Op::Account | Op::RevokeToken | Op::LoginHistory => (json!({}), as_account),
            Op::ExportAccount | Op::DeleteAccount | Op::Friends => (json!({}), as_account),
            Op::ChangePassword => (
                json!({ "password": "it has none", "new_password": PASSWORD }),
                if role == "guest" { "needs_account" } else { "wrong_password" },
            ),
            Op::SetProfile => (json!({ "profile": { "hat": "red" } }), "ok"),
            Op::SetRole => (json!({ "user": host, "role": "player" }), as_moderator),

            Op::SwitchSeat => (json!({ "room": room, "spectate": false }), "ok"),
            Op::CreateRoom => (json!({ "type": "table" }), "ok"),
            Op::EditRoom => (json!({ "room": room, "title": "Mine" }), as_moderator),
            Op::RemoveUser => (json!({ "room": room, "user": guest }), as_moderator),
            Op::CloseRoom => (json!({ "room": room }), as_moderator),

            Op::QuickJoin => (json!({ "type": "den", "or_create": true }), "ok"),
            Op::Invite => (json!({ "room": room, "to": self.stranger.user_id }), "ok"),
            Op::AnswerInvitation => (json!({ "invitation": "i.0", "accept": true }), "not_found"),
            Op::CancelInvitation => (json!({ "invitation": "i.0" }), "not_found"),
            Op::Queue => (json!({ "queue": "den" }), "ok"),

            Op::AddFriend | Op::RemoveFriend => (json!({ "user": host }), as_account),
            Op::Block | Op::Unblock => (json!({ "user": host }), "ok"),
            Op::SetPresence => (json!({ "status": "Here" }), "ok"),
            Op::Leaderboard => (json!({ "board": "points" }), "ok"),
            Op::SubmitScore => (json!({ "board": "points", "score": 1 }), "ok"),

            Op::Kick | Op::Mute | Op::Ban => (json!({ "user": guest }), above_guest),
            Op::Unmute | Op::Unban | Op::DismissReports => (json!({ "user": guest }), above_guest),
            Op::Report => (json!({ "user": guest, "reason": "Rude" }), "ok"),

            Op::Publish | Op::Unpublish | Op::Subscribe | Op::Unsubscribe => {
                (json!({ "room": room, "stream": "voice" }), "ok")
            }
        };
        (request(op.name(), fields), outcome)
    }

    async fn try_all(&mut self, server: &Server, role: &str, may: impl Fn(&str) -> bool) {
        for &op in Op::ALL {
            let (request, outcome) = self.case(op, role);
            let if_allowed = |outcome| if may(op.name()) { outcome } else { FORBIDDEN };
            if request.get("room").is_some() {
                let mut request = request.clone();
                request.get_mut("to").into_iter().for_each(|to| *to = json!(self.host.user_id));
                let got = attempt(&mut self.stranger, role, &request).await;
                assert_eq!(got, if_allowed("denied"), "{request} from a {role} who is no member");
            }
            let got = attempt(&mut self.member, role, &request).await;
            assert_eq!(got, if_allowed(outcome), "{request} from a {role}");
            let spoils_scene = matches!(op, Op::DeleteAccount | Op::CloseRoom | Op::Kick | Op::Ban)
                || op == Op::Register && role == "guest";
            if spoils_scene && got == "ok" {
                *self = Self::set(server, role).await;
            }
        }
        let Self { room, member, stranger, .. } = self;
        refused!(member, "login", { "zone": "inn" }, "bad_request");
        refused!(member, "resume", { "token": stranger.token }, "bad_request");
        ok!(member, "ping");
        refused!(stranger, "leave", { "room": room }, "denied");
        ok!(member, "leave", { "room": room });
        ok!(member, "logout");
    }
}

async fn attempt(client: &mut Client, role: &str, request: &Value) -> String {
    let blame = format!("role {role} may not");
    match client.request(request.clone()).await {
        Err(error) if error["code"] == "denied" && text(&error["message"]).contains(&blame) => {
            FORBIDDEN.into()
        }
        reply => code(&reply).into(),
    }
}

/// The zone, with every request in this list of every role.
fn zone_with(list: &str) -> String {
    let ops = json!(Op::ALL);
    ROLES.iter().fold(ZONE.to_owned(), |zone, role| format!("{zone}roles.{role}.{list} = {ops}\n"))
}

#[tokio::test]
async fn each_role_may_make_its_usual_requests_and_no_others() {
    let server = open(ZONE, &[TABLE]);
    for role in ROLES {
        let may = |op: &str| match role {
            "admin" => true,
            "moderator" => op != "set_role",
            _ => op != "set_role" && !FOR_MODERATORS.contains(&op),
        };
        Scene::set(&server, role).await.try_all(&server, role, may).await;
    }
}

#[tokio::test]
async fn a_zone_that_allows_everything_still_checks_membership_ownership_and_rank() {
    let server = open(&zone_with("allow"), &[TABLE]);
    for role in ["guest", "player", "moderator"] {
        Scene::set(&server, role).await.try_all(&server, role, |_| true).await;
    }
}

#[tokio::test]
async fn a_zone_can_deny_everything_but_the_ways_out_even_to_those_who_are_online() {
    let server = open(ZONE, &[TABLE]);
    let mut scenes = Vec::new();
    for role in ROLES {
        scenes.push((role, Scene::set(&server, role).await));
    }
    edit(&server, "zones/inn.toml", &zone_file(&zone_with("deny")));
    for (role, mut scene) in scenes {
        scene.try_all(&server, role, |_| false).await;
    }
}

#[tokio::test]
async fn no_request_but_ping_is_met_before_a_login() {
    let server = open(ZONE, &[TABLE]);
    let (scene, mut nobody) = (Scene::set(&server, "guest").await, connect(&server).await);
    let others = [json!({ "op": "leave", "room": scene.room }), json!({ "op": "logout" })];
    for request in Op::ALL.iter().map(|&op| scene.case(op, "guest").0).chain(others) {
        assert_eq!(nobody.refused(request.clone()).await, "not_logged_in", "{request}");
    }
    ok!(nobody, "ping");
}

#[tokio::test]
async fn rights_are_one_roles_own_and_follow_a_change_of_role() {
    let server = open(&format!("{ZONE}roles.guest.deny = ['chat']\nroles.player.deny = ['relay']"), &[TABLE]);
    let Scene { room, mut member, .. } = Scene::set(&server, "guest").await;
    refused!(member, "chat", { "room": room, "text": "Hello" }, "denied");
    refused!(member, "chat", { "to": member.user_id, "text": "Hello" }, "denied");
    ok!(member, "relay", { "room": room, "name": "wave" });

    ok!(member, "register", { "device": "a device key of some length" });
    hears(&mut member, "account", json!({ "role": "player", "account": true })).await;
    ok!(member, "chat", { "room": room, "text": "Hello" });
    refused!(member, "relay", { "room": room, "name": "wave" }, "denied");
    refused!(member, "call", { "room": room, "cmd": "reset" }, "denied");

    let (mut admin, id) = (account(&server, "Ada", "admin").await, member.user_id.clone());
    ok!(admin, "set_role", { "user": id, "role": "moderator" });
    hears(&mut member, "account", json!({ "role": "moderator" })).await;
    sees(&mut member, &room, json!({ "users": { &id: { "role": "moderator" } } })).await;
    ok!(member, "call", { "room": room, "cmd": "reset" });
    ok!(member, "sanctions");
    refused!(member, "kick", { "user": admin.user_id }, "denied");

    ok!(admin, "set_role", { "user": id, "role": "player" });
    settle(&mut admin, &[]).await;
    refused!(member, "sanctions", {}, "denied");
    refused!(member, "call", { "room": room, "cmd": "reset" }, "denied");
}
