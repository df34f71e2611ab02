//! One evening's accounts, rooms, ties and sanctions, through a reload, a stop, a crash, a restore and a replay.

#![cfg(unix)]

use super::mock::Mock;
use super::*;

const ZONE: &str = "
extension = 'club'
room_list_ms = 10
leaderboards.points.keep = 'total'
queues.match = { min_users = 3, max_users = 3 }
room_types.match = {}
[room_types.club]
extension = 'club'
ownable = true
persistent = true
record = true
max_spectators = 2
chat_history = 5
public_vars = ['rank']
";
const CLUB: &str = "
function cmd_score(room, user) room.vars.rank = leaderboard.submit('points', user, 5).rank end
function cmd_save(room) room:save() end
function cmd_version() return 1 end
function cmd_fetch(room, user, args) http.request({ url = args.url, defer = true }, 'note') end
function cmd_find(room) room:find_users({ defer = true }, 'note') end
function note(room, answer) table.insert(room.state.notes, answer.json or #answer.users) end
function cmd_ask(room, user, args)
  table.insert(room.state.notes, { friends.are(user, args.id), user:blocks(args.id), accounts.get(args.id).name })
end
function on_create(room) room.state.notes = list() end
function on_owner(room, user) room.state.heir = user.name end";

/// Ann owns a hidden club with a password. Bob is her friend and watches there, and Troll, whom she has blocked, is
/// a muted member. Ogre was put out and then banned.
struct Evening {
    ann: Client,
    bob: Client,
    troll: Client,
    moderator: Client,
    room: String,
    code: String,
}

impl Evening {
    async fn spend(server: &Server) -> Self {
        let (mut ann, mut bob) = (player(server, "Ann").await, player(server, "Bob").await);
        let (mut troll, mut ogre) = (player(server, "Troll").await, player(server, "Ogre").await);
        let mut moderator = log_in(connect(server).await, json!({ "device": "the moderator's key" })).await;
        ok!(account(server, "Ada", "admin").await, "set_role", { "user": moderator.user_id, "role": "moderator" });
        moderator.event("account").await;

        let (room, code) = create(&mut ann, json!({ "type": "club", "hidden": true, "title": "Ours" })).await;
        for member in [&mut troll, &mut ogre, &mut bob] {
            ok!(member, "join", { "code": code });
        }
        ok!(bob, "switch_seat", { "room": room, "spectate": true });
        ok!(ann, "edit_room", { "room": room, "password": "sesame" });
        ok!(ann, "remove_user", { "room": room, "user": ogre.user_id });
        befriend(&mut ann, &mut bob).await;
        ok!(ann, "block", { "user": troll.user_id });
        ok!(ann, "report", { "user": troll.user_id, "reason": "Rude" });
        settle(&mut ann, &[&room]).await;
        for (member, line) in [(&mut bob, "Hello"), (&mut troll, "Boo")] {
            ok!(member, "chat", { "room": room, "text": line });
        }
        ok!(ann, "call", { "room": room, "cmd": "score" });
        ok!(ann, "call", { "cmd": "save" });
        // After the last save, so that rooms come back from a crash without them.
        ok!(moderator, "mute", { "user": troll.user_id });
        ok!(moderator, "ban", { "user": ogre.user_id });
        troll.event("account").await;
        Self { ann, bob, troll, moderator, room, code }
    }

    fn members(&mut self) -> [&mut Client; 4] {
        [&mut self.ann, &mut self.bob, &mut self.troll, &mut self.moderator]
    }

    async fn resume_fresh(&mut self, server: &Server) {
        for member in self.members() {
            member.resume_fresh(&server.address).await.unwrap();
            settle(member, &[]).await;
        }
    }

    async fn check(&mut self, server: &Server) {
        let Self { ann, bob, troll, moderator, room, code: join_code } = self;
        has(
            &ok!(ann, "friends"),
            json!({ "friends": [{ "name": "Bob", "online": true }], "blocked": [{ "name": "Troll" }] }),
        );
        has(&ok!(ann, "leaderboard", { "board": "points" }), json!({ "total": 1, "own": { "score": 5 } }));
        has(&ok!(moderator, "reports")["items"], json!([{ "name": "Troll", "reporters": 1 }]));
        assert_eq!(code(&try_login(server, proof("Ogre", "player")).await), "banned");
        assert_eq!(code(&try_login(server, json!({ "name": "OGRE" })).await), "name_taken");
        refused!(troll, "chat", { "room": room, "text": "Boo" }, "muted");
        refused!(troll, "chat", { "to": bob.user_id, "text": "Boo" }, "muted");
        refused!(bob, "call", { "room": room, "cmd": "score" }, "denied");

        let entry = json!({
            "id": room, "title": "Ours", "owner": ann.user_id, "hidden": true,
            "users": 2, "spectators": 1, "vars": { "rank": 1 },
        });
        has(&ok!(moderator, "rooms", { "type": "club", "where": ["title", "exists"] }), json!([entry]));
        let mut stranger = log_in(connect(server).await, json!({})).await;
        assert_eq!(ok!(stranger, "rooms", { "type": "club" }), json!([]));
        refused!(stranger, "join", { "room": room }, "not_found");
        refused!(stranger, "join", { "code": join_code }, "wrong_password");
        let joined = ok!(stranger, "join", { "code": join_code, "password": "sesame" });
        assert_eq!(each(&joined["history"], "text"), json!(["Hello", "Boo"]));
        ok!(stranger, "logout");

        ok!(moderator, "unmute", { "user": troll.user_id });
        hears(troll, "account", json!({ "muted": false })).await;
        ok!(troll, "chat", { "room": room, "text": "Boo" });
        refused!(troll, "chat", { "to": ann.user_id, "text": "Boo" }, "blocked");
        settle(ann, &[room]).await;
        never_heard(ann, "Boo");
    }

    /// Ann and Bob queue as a party, and she watches the rooms. Gives her invitation to the moderator.
    async fn make_plans(&mut self) -> Value {
        let Self { ann, bob, moderator, room, .. } = self;
        form_party(ann, bob).await;
        ok!(ann, "queue", { "queue": "match" });
        ok!(ann, "watch_rooms");
        ok!(ann, "invite", { "to": moderator.user_id, "room": room, "seconds": 3600 })
    }

    async fn check_plans(&mut self, invitation: &Value) {
        let Self { ann, bob, moderator, room, .. } = self;
        has(
            &ok!(bob, "status"),
            json!({ "queue": { "queue": "match" }, "party": { "leader": ann.user_id } }),
        );
        let answer = json!({ "invitation": invitation["invitation"], "accept": true });
        has(&ok!(moderator, "answer_invitation", answer), json!({ "room": room }));
        ok!(moderator, "queue", { "queue": "match" });
        let matched = hears(bob, "queue", json!({ "state": "matched" })).await;
        hears(ann, "rooms", json!({ "changed": [{ "id": matched["room"] }] })).await;
    }
}

fn open_club() -> Server {
    open(ZONE, &[("club", CLUB)])
}

#[tokio::test]
async fn a_reload_keeps_all_of_it() {
    let server = open_club();
    let mut evening = Evening::spend(&server).await;
    let invitation = evening.make_plans().await;
    edit(&server, "extensions/club.lua", &CLUB.replace("return 1", "return 2"));
    for room in [json!(null), json!(evening.room)] {
        assert_eq!(ok!(evening.ann, "call", { "room": room, "cmd": "version" }), 2);
    }
    evening.check(&server).await;
    evening.check_plans(&invitation).await;
}

#[tokio::test]
async fn a_clean_stop_keeps_all_of_it() {
    let mut server = open_club();
    let mut evening = Evening::spend(&server).await;
    let invitation = evening.make_plans().await;
    assert!(server.stop("TERM").success());
    server.restart();
    for member in evening.members() {
        assert_eq!(member.bye().await, "shutting_down");
        member.resume(&server.address).await.unwrap();
    }
    evening.check(&server).await;
    evening.check_plans(&invitation).await;
}

#[tokio::test]
async fn a_crash_keeps_all_but_invitations_parties_and_queues() {
    let mut server = open_club();
    let mut evening = Evening::spend(&server).await;
    evening.make_plans().await;
    server.restart();
    evening.resume_fresh(&server).await;
    evening.check(&server).await;
    for member in evening.members() {
        assert_eq!(ok!(member, "status"), json!({ "invitations": [] }));
    }
}

#[tokio::test]
async fn a_crash_does_not_free_a_sanctioned_guest_in_a_zone_with_no_script() {
    let mut server = open(&ZONE.replacen("extension = 'club'", "", 1), &[("club", CLUB)]);
    let (mut troll, mut ogre) =
        (guest_from(&server, HOME, "Troll").await, guest_from(&server, AWAY, "Ogre").await);
    let (room, _) = create(&mut troll, json!({ "type": "club" })).await;
    join(&mut ogre, &room).await;
    ok!(troll, "call", { "room": room, "cmd": "save" });
    let mut moderator = account(&server, "Mod", "moderator").await;
    ok!(moderator, "mute", { "address": HOME });
    ok!(moderator, "ban", { "user": ogre.user_id });
    server.restart();

    let (token, mut troll) = (troll.token, connect_from(&server, HOME).await);
    troll.resume_with(json!({ "token": token })).await.unwrap();
    settle(&mut troll, &[&room]).await;
    refused!(troll, "chat", { "room": room, "text": "Boo" }, "muted");
    // The resume may come before the zone has looked at the login.
    match ogre.resume_fresh(&server.address).await {
        Ok(_) => assert!(["banned", "kicked"].contains(&ogre.bye().await.as_str())),
        Err(error) => assert_eq!(error["code"], "resume_expired"),
    }
}

#[tokio::test]
async fn a_backup_holds_its_moment_in_a_new_data_folder() {
    let mut server = open_club();
    let mut evening = Evening::spend(&server).await;
    let run = |game: &Game, args: &[&str]| {
        let output = game.command(args).output().unwrap();
        assert!(output.status.success(), "{output:?}");
    };
    run(&server.game, &["backup", "evening.backup"]);
    ok!(evening.ann, "remove_friend", { "user": evening.bob.user_id });
    player(&server, "Latecomer").await;
    server.kill();

    run(&server.game, &["restore", "evening.backup", "--data", "restored"]);
    let server = serve(&server.game, &["--data", "restored"]);
    evening.resume_fresh(&server).await;
    evening.check(&server).await;
    guest(&server, "Latecomer").await;
}

#[tokio::test]
async fn a_guest_who_registered_just_before_a_crash_comes_back_as_that_account() {
    for has_zone_script in [true, false] {
        let zone = if has_zone_script { ZONE.into() } else { ZONE.replacen("extension = 'club'", "", 1) };
        let mut server = open(&zone, &[("club", CLUB)]);
        let mut ann = guest(&server, "Passer-by").await;
        let (room, _) = create(&mut ann, json!({ "type": "club" })).await;
        ok!(ann, "call", { "room": room, "cmd": "save" });
        if has_zone_script {
            ok!(ann, "call", { "cmd": "save" });
        }
        ok!(ann, "register", { "name": "Ann", "device": "the device key of Ann" });
        server.restart();
        ann.resume_fresh(&server.address).await.unwrap();
        let entry = json!({ "users": { &ann.user_id: { "name": "Ann", "role": "player" } } });
        sees(&mut ann, &room, entry).await;
        guest(&server, "Passer-by").await;
    }
}

#[tokio::test]
async fn a_recording_replays_it_with_no_store_and_no_network() {
    let shop = Mock::start();
    let mut server = open(&format!("{ZONE}[hosts.shop]\nurl = '{}'", shop.url), &[("club", CLUB)]);
    let mut evening = Evening::spend(&server).await;
    evening.check(&server).await;
    let Evening { ann, bob, troll, room, .. } = &mut evening;
    ok!(ann, "call", { "room": room, "cmd": "fetch", "args": { "url": shop.url } });
    ok!(ann, "call", { "room": room, "cmd": "ask", "args": { "id": troll.user_id } });
    ok!(ann, "call", { "room": room, "cmd": "ask", "args": { "id": bob.user_id } });
    ok!(ann, "call", { "room": room, "cmd": "find" });
    ok!(ann, "leave", { "room": room });
    assert!(server.stop("TERM").success());
    shop.next();

    let files = walkdir::WalkDir::new(server.game.path("data/recordings")).into_iter().map(Result::unwrap);
    let files: Vec<_> = files.filter(|entry| entry.file_type().is_file()).collect();
    assert_eq!(files.len(), 1);
    for args in [&["--state"][..], &["--state", "--dir", "."]] {
        let replay = server.game.command(&["replay"]).arg(files[0].path()).args(args).output().unwrap();
        assert!(replay.status.success(), "{}", String::from_utf8_lossy(&replay.stderr));
        let notes = json!([{ "fine": true }, [false, true, "Troll"], [true, false, "Bob"], 5]);
        let state = json!({ "vars": { "rank": 1 }, "state": { "notes": notes, "heir": "Troll" } });
        has(&serde_json::from_slice(&replay.stdout).unwrap(), state);
    }
    assert_eq!(shop.requests(), json!([]));
}
