//! Kicks, mutes and bans, the word filter, floods and reports.

use super::*;

async fn moderator(server: &Server) -> Client {
    account(server, "Mod", "moderator").await
}

async fn from(server: &Server, address: &str, fields: Value) -> Reply {
    enter(&mut connect_from(server, address).await, "login", fields).await
}

async fn last_word(client: &mut Client) -> Value {
    client.bye().await;
    client.passed.pop_back().unwrap()
}

#[tokio::test]
async fn a_kick_ends_the_login_of_a_lower_role_with_its_reason() {
    let server = open("rooms.lobby = {}", &[]);
    let (mut moderator, mut ann) = (moderator(&server).await, player(&server, "Ann").await);
    for other in [account(&server, "Peer", "moderator").await, account(&server, "Ada", "admin").await] {
        for op in ["kick", "mute", "ban", "unmute", "unban", "login_history", "dismiss_reports"] {
            refused!(moderator, op, { "user": other.user_id }, "denied");
        }
    }
    join(&mut ann, "lobby").await;
    ok!(moderator, "kick", { "user": ann.user_id, "reason": "Cool off" });
    has(&last_word(&mut ann).await, json!({ "code": "kicked", "message": "Cool off" }));
    assert_eq!(code(&ann.resume(&server.address).await), "resume_expired");
    has(&ok!(moderator, "rooms"), json!([{ "users": 0 }]));
    player(&server, "Ann").await;
}

#[tokio::test]
async fn a_ban_on_an_account_holds_for_every_proof_and_address_until_it_is_lifted() {
    let server = open("", &[]);
    let (mut moderator, mut ann) = (moderator(&server).await, player(&server, "Ann").await);
    let token =
        ok!(ann, "register", { "password": PASSWORD, "device": "the device key of Ann" })["token"].take();
    let made = ok!(moderator, "ban", { "user": ann.user_id, "reason": "Cheating", "seconds": 3 * 86400 });
    has(
        &made,
        json!([{ "kind": "ban", "user": ann.user_id, "name": "Ann", "reason": "Cheating", "by": "Mod" }]),
    );
    assert_eq!(made[0]["expires"].as_i64().unwrap() - made[0]["at"].as_i64().unwrap(), 3 * 86400);
    assert_eq!(ann.bye().await, "banned");
    has(&ok!(moderator, "sanctions"), json!({ "items": made, "next": null }));

    let device = json!({ "device": "the device key of Ann" });
    let password = json!({ "name": "Ann", "password": PASSWORD });
    for fields in [proof("Ann", "admin"), json!({ "token": token }), device.clone(), password] {
        let error = from(&server, AWAY, fields).await.unwrap_err();
        let message = text(&error["message"]);
        assert!(
            error["code"] == "banned" && message.contains("3 days") && message.contains("Cheating"),
            "{error}"
        );
    }
    ok!(moderator, "unban", { "user": ann.user_id });
    from(&server, AWAY, device).await.unwrap();
}

#[tokio::test]
async fn a_ban_on_an_address_holds_for_all_there_but_moderators() {
    let server = open("", &[]);
    let mut moderator = log_in(connect_from(&server, HOME).await, proof("Mod", "moderator")).await;
    let mut ann = log_in(connect_from(&server, HOME).await, proof("Ann", "player")).await;
    let mut sibling = guest_from(&server, HOME, "Sibling").await;
    has(
        &ok!(moderator, "ban", { "user": ann.user_id, "with_address": true }),
        json!([{ "name": "Ann" }, { "address": HOME }]),
    );
    assert_eq!([ann.bye().await, sibling.bye().await], ["banned"; 2]);
    ok!(moderator, "ban", { "address": "2001:db8:1:2::5" });
    ok!(moderator, "ban", { "address": "127.0.0.1" });
    for (address, fields, wanted) in [
        (HOME, json!({}), "banned"),
        (HOME, proof("Bob", "player"), "banned"),
        (&format!("::ffff:{HOME}"), json!({}), "banned"),
        (&format!("{AWAY}, {HOME}"), json!({}), "banned"),
        (HOME, proof("Peer", "moderator"), "ok"),
        (AWAY, proof("Bob", "player"), "ok"),
        ("2001:db8:1:2:ffff::1", json!({}), "banned"),
        ("2001:db8:1:3::5", json!({}), "ok"),
        ("127.0.0.1", json!({}), "ok"),
    ] {
        assert_eq!(code(&from(&server, address, fields).await), wanted, "{address}");
    }
    ok!(moderator, "unban", { "user": ann.user_id });
    from(&server, HOME, json!({})).await.unwrap();
    edit(&server, "zones/inn.toml", &zone_file("moderation.trust_loopback = false"));
    settle(&mut moderator, &[]).await;
    assert_eq!(code(&try_login(&server, json!({})).await), "banned");
}

#[tokio::test]
async fn a_ban_on_a_guest_keeps_out_new_logins_from_there_but_not_older_accounts() {
    let server = open("", &[]);
    let (mut moderator, mut troll) = (moderator(&server).await, guest_from(&server, HOME, "Troll").await);
    from(&server, HOME, proof("Ann", "player")).await.unwrap();
    has(
        &ok!(moderator, "ban", { "user": troll.user_id }),
        json!([{}, { "address": HOME, "guests_only": true }]),
    );
    assert_eq!(troll.bye().await, "banned");
    for (fields, wanted) in [
        (json!({ "name": "Angel" }), "banned"),
        (json!({ "device": "a brand new device key" }), "banned"),
        (proof("Ann", "player"), "ok"),
    ] {
        assert_eq!(code(&from(&server, HOME, fields).await), wanted);
    }
    ok!(moderator, "unban", { "user": troll.user_id });
    guest_from(&server, HOME, "Troll").await;
}

#[tokio::test]
async fn a_sanction_on_one_player_does_not_cut_short_anothers_on_their_address() {
    let server = open("moderation.reports_to_mute = 1", &[]);
    let (mut moderator, first) = (moderator(&server).await, guest_from(&server, HOME, "First").await);
    ok!(moderator, "mute", { "user": first.user_id });
    let second = guest_from(&server, HOME, "Second").await;
    ok!(guest_from(&server, HOME, "Third").await, "report", { "user": second.user_id, "reason": "Myself" });
    ok!(moderator, "unmute", { "user": second.user_id });
    has(&from(&server, HOME, json!({})).await.unwrap(), json!({ "muted": true, "mute_expires": null }));

    let made = ok!(moderator, "mute", { "user": first.user_id, "seconds": 3600 });
    has(&from(&server, HOME, json!({})).await.unwrap(), json!({ "mute_expires": made[0]["expires"] }));
}

#[tokio::test]
async fn a_mute_and_a_ban_run_out_by_themselves() {
    let server = open("rooms.lobby = {}", &[]);
    let (mut moderator, mut ann, mut bob) =
        (moderator(&server).await, player(&server, "Ann").await, player(&server, "Bob").await);
    let lobby = join(&mut ann, "lobby").await;
    ok!(bob, "logout");
    for op in ["mute", "ban"] {
        ok!(moderator, op, { "user": if op == "mute" { &ann.user_id } else { &bob.user_id } });
    }
    hears(&mut ann, "account", json!({ "muted": true })).await;
    let mut login = request("login", proof("Bob", "player"));
    login["zone"] = "inn".into();
    for (op, client, request) in
        [("mute", &mut ann, json!({ "op": "chat", "room": lobby, "text": "Back" })), ("ban", &mut bob, login)]
    {
        let made = ok!(moderator, op, { "user": client.user_id, "seconds": 1 });
        ask_until(client, request, Result::is_ok).await.unwrap();
        assert!(now() >= made[0]["expires"].as_i64().unwrap());
    }
    has(&ok!(moderator, "sanctions"), json!({ "items": [] }));
}

#[tokio::test]
async fn a_login_history_is_for_its_owner_and_for_moderators() {
    let server = open("", &[]);
    let device = json!({ "device": "the device key of Ann" });
    from(&server, HOME, device.clone()).await.unwrap();
    let mut ann = log_in(connect_from(&server, AWAY).await, device).await;
    let history = ok!(ann, "login_history");
    has(&history, json!([{ "address": AWAY, "method": "device" }, { "address": HOME }]));
    assert_eq!(ok!(moderator(&server).await, "login_history", { "user": ann.user_id }), history);
    for mut other in [player(&server, "Bob").await, guest(&server, "Cat").await] {
        refused!(other, "login_history", { "user": ann.user_id }, "denied");
    }
}

const FILTERED: &str = "
accounts.client_profile = true
room_types.table = { ownable = true, chat_history = 9 }
moderation.words = ['darn', 'heck*', 'son of a gun']
moderation.allowed_words = ['heckle']
";

#[tokio::test]
async fn the_filter_masks_words_by_every_route_and_refuses_names_and_titles() {
    let server = open(FILTERED, &[]);
    let (mut ann, mut bob) = (player(&server, "Ann").await, player(&server, "Bob").await);
    befriend(&mut ann, &mut bob).await;
    let (room, _) = create(&mut ann, json!({ "type": "table" })).await;
    let lines = [
        ("Oh DÁRN, darn99", "Oh ****, ****99"),
        ("ｄａ\u{200b}ｒ\u{3164}ｎ", "****"),
        ("Hecking Son of a Gun", "******* *** ** * ***"),
        ("darning, check, heckle", "darning, check, heckle"),
    ];
    for (said, shown) in lines {
        ok!(ann, "chat", { "room": room, "text": said });
        ok!(ann, "chat", { "to": bob.user_id, "text": said });
        assert_eq!(bob.event("chat").await["text"], shown);
    }
    ok!(ann, "set_presence", { "status": "darn it" });
    assert_eq!(bob.event("presence").await["status"], "**** it");
    ok!(ann, "set_profile", { "profile": { "mottos": ["darn"] } });
    let sent = ok!(ann, "invite", { "to": bob.user_id, "room": room, "data": { "note": "darn" } });
    has(&bob.event("invitation").await["data"], json!({ "note": "****" }));
    let joined = ok!(bob, "answer_invitation", { "invitation": sent["invitation"], "accept": true });
    assert_eq!(each(&joined["history"], "text"), json!(lines.map(|(_, shown)| shown)));
    sees(&mut bob, &room, json!({ "users": { &ann.user_id: { "profile": { "mottos": ["****"] } } } })).await;
    ok!(ann, "remove_user", { "room": room, "user": bob.user_id, "reason": "darn you" });
    assert_eq!(bob.event("left").await["message"], "**** you");

    refused!(ann, "create_room", { "type": "table", "title": "Darn" }, "bad_words");
    refused!(ann, "edit_room", { "room": room, "title": "Darn" }, "bad_words");
    assert_eq!(code(&try_login(&server, json!({ "name": "Darn_1" })).await), "bad_words");
    let mut innocent = guest(&server, "Darning").await;
    refused!(innocent, "register", { "name": "Darn", "device": "a device key of theirs" }, "bad_words");
    let given = try_login(&server, proof("Darn", "player")).await.unwrap();
    assert!(text(&given["user"]["name"]).starts_with("Player "), "{given}");

    edit(&server, "zones/inn.toml", &zone_file(&format!("{FILTERED}moderation.word_action = 'refuse'")));
    refused!(ann, "chat", { "room": room, "text": "darn" }, "bad_words");
    edit(&server, "zones/inn.toml", &zone_file(&format!("{FILTERED}moderation.word_action = 'warn'")));
    ok!(ann, "chat", { "to": bob.user_id, "text": "darn" });
    assert_eq!(bob.event("chat").await["text"], "****");
    has(&ann.event("warning").await, json!({ "code": "bad_words", "warnings_left": 1 }));
}

#[tokio::test]
async fn a_flood_goes_from_warnings_to_a_kick_to_a_ban_across_logins() {
    let zone =
        "[moderation]\nchat_per_minute = 1\nchat_burst = 2\ngrace_seconds = 0\nkicks = 1\nban_minutes = 180";
    let server = open(zone, &[]);
    let mut moderator = moderator(&server).await;
    let line = json!({ "op": "chat", "to": moderator.user_id, "text": "Buy gold" });
    for (address, login) in [(HOME, json!({ "name": "Troll" })), (AWAY, proof("Ogre", "player"))] {
        for (warnings, end) in [(2, "kicked"), (0, "banned")] {
            let mut troll = log_in(connect_from(&server, address).await, login.clone()).await;
            troll.ok(line.clone()).await;
            ok!(troll, "invite", { "to": moderator.user_id, "party": true });
            for left in (0..warnings).rev() {
                assert_eq!(troll.refused(line.clone()).await, "rate_limited");
                has(&troll.event("warning").await, json!({ "code": "rate_limited", "warnings_left": left }));
            }
            troll.send(line.clone()).await;
            assert_eq!(troll.bye().await, end);
        }
        let error = from(&server, address, login).await.unwrap_err();
        assert!(error["code"] == "banned" && text(&error["message"]).contains("3 hours"), "{error}");
    }
    for _ in 0..5 {
        moderator.ok(line.clone()).await;
    }
}

#[tokio::test]
async fn reports_count_distinct_reporters_and_enough_of_them_mute() {
    let script = "function on_report(zone, id, reporters) zone:broadcast('reported', reporters) end";
    let server = open("extension = 'clerk'\nmoderation.reports_to_mute = 3", &[("clerk", script)]);
    let (mut moderator, mut troll) = (moderator(&server).await, player(&server, "Troll").await);
    refused!(troll, "report", { "user": troll.user_id, "reason": "Me" }, "bad_request");
    for (address, login, reason, reporters) in [
        (HOME, proof("Ann", "player"), "First", 1),
        (AWAY, proof("Ann", "player"), "Second", 1),
        (HOME, json!({ "name": "Bob" }), "Third", 2),
        (HOME, json!({ "name": "Cat" }), "Fourth", 2),
        (AWAY, json!({ "name": "Dan" }), "Fifth", 3),
    ] {
        ok!(troll, "set_presence", { "status": "Not muted" });
        let mut reporter = log_in(connect_from(&server, address).await, login).await;
        ok!(reporter, "report", { "user": troll.user_id, "reason": reason });
        assert_eq!(moderator.event("message").await["data"], reporters);
    }
    let muted = hears(&mut troll, "account", json!({ "muted": true })).await;
    assert!((muted["mute_expires"].as_i64().unwrap() - 3600).abs_diff(now()) < 600, "{muted}");
    let reports = json!([{ "from": { "name": "Dan" } }, { "reason": "Fourth" }, { "reason": "Second" }]);
    has(
        &ok!(moderator, "reports")["items"],
        json!([{ "name": "Troll", "reporters": 3, "reports": reports }]),
    );
    ok!(moderator, "dismiss_reports", { "user": troll.user_id });
    has(&ok!(moderator, "reports"), json!({ "items": [] }));

    for _ in 0..10 {
        ok!(troll, "report", { "user": moderator.user_id, "reason": "Spite" });
    }
    refused!(troll, "report", { "user": moderator.user_id, "reason": "Spite" }, "rate_limited");
}
