//! Registering and logging in, names, and looking after an account.

use futures_util::future::join_all;

use super::*;

const DEVICE: &str = "a-device-key-0123456789";
const KEEPER: (&str, &str) = (
    "keeper",
    "function on_login(zone, user, data)
       if data.refuse then fail('outdated', 'Please update') end
       if data.name then user.name = data.name end
       if data.role then user.role = data.role end
       user.profile.gold = store.get('gold', user.id) or 0
     end
     function on_register(zone, user)
       if user.name == 'Unwelcome' then fail('closed', 'Not you') end
       store.increment('welcomes', user.id, 1)
     end
     function on_request(zone, user, op, fields)
       if op == 'set_presence' then fail('busy', 'Not now') end
     end
     function on_export(zone, id) return { gold = store.get('gold', id), welcomes = store.get('welcomes', id) } end
     function on_delete(zone, id)
       store.delete('gold', id)
       if store.get('debts', id) then fail('in_debt', 'Pay first') end
     end
     function cmd_put(zone, user, args) store.set(args.into, user.id, args.value) end
     function cmd_gold(zone, user, args) return store.get('gold', args.of) end",
);
const KEPT: &str = "extension = 'keeper'\nrooms.lobby = {}\nleaderboards.points.client_submit = true";

async fn register(server: &Server, name: &str) -> (Client, String) {
    let mut client = connect(server).await;
    let reply = enter(&mut client, "register", json!({ "name": name, "password": PASSWORD })).await.unwrap();
    has(&reply, json!({ "user": { "name": name }, "role": "player", "account": true }));
    (client, text(&reply["token"]))
}

async fn by_token(server: &Server, token: &str) -> String {
    code(&try_login(server, json!({ "token": token })).await).to_owned()
}

#[tokio::test]
async fn a_password_opens_its_account_and_takes_over_from_the_last_login() {
    let server = open("rooms.lobby = {}", &[]);
    let weak =
        enter(&mut connect(&server).await, "register", json!({ "name": "Ann", "password": "1234567" })).await;
    assert_eq!(code(&weak), "weak_password");
    let (mut first, _) = register(&server, "Ann").await;
    join(&mut first, "lobby").await;

    let wrong = try_login(&server, json!({ "name": "Ann", "password": "not the password" })).await;
    assert_eq!(code(&wrong), "wrong_password");
    assert_eq!(try_login(&server, json!({ "name": "Nobody", "password": PASSWORD })).await, wrong);
    ok!(first, "account");

    let wide = PASSWORD.replace('c', "ｃ");
    let mut second = log_in(connect(&server).await, json!({ "name": " ANN ", "password": wide })).await;
    assert_eq!(first.bye().await, "replaced");
    has(&ok!(second, "rooms"), json!([{ "users": 0 }]));
    has(&ok!(second, "account"), json!({ "id": first.user_id, "name": "Ann", "has_password": true }));
    assert_eq!(each(&ok!(second, "login_history"), "method"), json!(["password", "register"]));
}

#[tokio::test]
async fn wrong_passwords_are_limited_by_name_whatever_the_address() {
    let server = open("", &[]);
    let guess = async |number: usize| {
        let mut client = connect_from(&server, &format!("203.0.113.{number}")).await;
        let name = ["ann", "ANN"][number % 2];
        code(&enter(&mut client, "login", json!({ "name": name, "password": "a guess" })).await).to_owned()
    };
    let mut codes = join_all((0..12).map(guess)).await;
    codes.sort();
    assert_eq!(codes, [vec!["rate_limited"; 2], vec!["wrong_password"; 10]].concat());
}

#[tokio::test]
async fn tries_and_new_accounts_are_limited_by_address() {
    let server = open("accounts.attempts_per_minute = 1\naccounts.registrations_per_hour = 1", &[]);
    let from = async |address, fields| {
        code(&enter(&mut connect_from(&server, address).await, "login", fields).await).to_owned()
    };
    let device = |number| json!({ "device": format!("{DEVICE}-{number}") });
    assert_eq!([from(HOME, device(1)).await, from(HOME, device(2)).await], ["ok", "rate_limited"]);
    assert_eq!([from(HOME, device(1)).await, from(AWAY, device(2)).await], ["ok", "ok"]);
    assert_eq!([from("127.0.0.1", device(3)).await, from("127.0.0.1", device(4)).await], ["ok", "ok"]);
    // No script is there to identify anyone, but the try counts.
    let platform = || json!({ "platform": "any" });
    assert_eq!([from(HOME, platform()).await, from(HOME, platform()).await], ["denied", "rate_limited"]);
    assert_eq!(from(HOME, json!({ "name": "Ann", "password": PASSWORD })).await, "rate_limited");
}

#[tokio::test]
async fn a_token_outlives_a_crash_until_it_is_revoked_or_the_password_changes() {
    let mut server = open("", &[]);
    let (_, first) = register(&server, "Ann").await;
    let second = try_login(&server, json!({ "name": "Ann", "password": PASSWORD })).await.unwrap();
    let second = text(&second["token"]);
    server.restart();

    let mut ann = log_in(connect(&server).await, json!({ "token": first })).await;
    for forged in [format!("{first}x"), first[..first.len() - 1].to_owned(), String::new()] {
        assert_eq!(by_token(&server, &forged).await, "bad_token");
    }
    ok!(ann, "revoke_token", { "token": first });
    ok!(ann, "account");
    server.restart();
    assert_eq!(by_token(&server, &first).await, "bad_token");

    let mut ann = log_in(connect(&server).await, json!({ "token": second })).await;
    refused!(ann, "change_password", { "password": "not it", "new_password": "a new password" }, "wrong_password");
    let third = ok!(ann, "change_password", { "password": PASSWORD, "new_password": "a new password" });
    let third = text(&third["token"]);
    assert_eq!([by_token(&server, &second).await, by_token(&server, &third).await], ["bad_token", "ok"]);
    assert_eq!(
        code(&try_login(&server, json!({ "name": "Ann", "password": PASSWORD })).await),
        "wrong_password"
    );

    let mut ann =
        log_in(connect(&server).await, json!({ "name": "Ann", "password": "a new password" })).await;
    ok!(ann, "revoke_token");
    assert_eq!(by_token(&server, &third).await, "bad_token");
}

#[tokio::test]
async fn a_device_key_makes_one_account_even_if_it_comes_many_times_at_once() {
    let server = open("", &[]);
    let logins = join_all((0..4).map(|_| async {
        let login = json!({ "op": "login", "zone": "inn", "device": DEVICE, "name": "Ann" });
        connect(&server).await.try_request(login).await
    }));
    let users: Vec<_> =
        logins.await.into_iter().flatten().map(|reply| reply.unwrap()["user"].take()).collect();
    let ann = try_login(&server, json!({ "device": DEVICE, "name": "Other" })).await.unwrap();
    has(&ann, json!({ "user": { "name": "Ann" }, "account": true, "token": null }));
    assert!(!users.is_empty() && users.iter().all(|user| *user == ann["user"]), "{users:?}");

    let mut other =
        log_in(connect(&server).await, json!({ "device": "another device key", "name": "ann" })).await;
    let given = other.user_id.replace("u.", "Player ");
    has(&ok!(other, "account"), json!({ "name": given, "has_password": false }));
    refused!(other, "register", { "device": DEVICE }, "denied");
    refused!(other, "register", { "name": "Ann", "password": PASSWORD }, "name_taken");
    has(
        &ok!(other, "register", { "name": "Bob", "password": PASSWORD }),
        json!({ "user": { "name": "Bob" } }),
    );
    has(
        &try_login(&server, json!({ "name": "bob", "password": PASSWORD })).await.unwrap()["user"],
        json!({ "id": other.user_id }),
    );
}

#[tokio::test]
async fn a_zone_can_turn_off_guests_new_accounts_and_device_keys() {
    let server = open("", &[]);
    try_login(&server, json!({ "device": DEVICE })).await.unwrap();
    let mut early = guest(&server, "Early").await;
    edit(&server, "zones/inn.toml", &zone_file("guests = false\naccounts.register = false"));
    for (fields, wanted) in [
        (json!({ "name": "Ann" }), "denied"),
        (json!({ "device": "another device key" }), "denied"),
        (json!({ "device": DEVICE }), "ok"),
        (proof("Ann", "player"), "ok"),
    ] {
        assert_eq!(code(&try_login(&server, fields.clone()).await), wanted, "{fields}");
    }
    refused!(connect(&server).await, "register", { "zone": "inn", "name": "Bob", "password": PASSWORD }, "denied");
    refused!(early, "register", { "password": PASSWORD }, "denied");

    edit(&server, "zones/inn.toml", &zone_file("accounts.devices = false"));
    assert_eq!(code(&try_login(&server, json!({ "device": DEVICE })).await), "denied");
    refused!(early, "register", { "device": "another device key" }, "denied");
}

#[tokio::test]
async fn a_name_is_taken_in_every_case_and_form_even_while_its_account_is_away() {
    let server = open("", &[]);
    let mut zoe = player(&server, "Zoë Straße").await;
    let alike = [
        "zoë straße",
        "ZOË STRASSE",
        "Zoe\u{308} Straße",
        "Ｚｏë\u{a0}Straße",
        " Zoë Straße ",
        "Zoë Stra\u{200d}ße",
        "Zoë Straße\u{fe0f}",
        "Zoë\u{34f} Straße",
        "Zoë Straße\u{3164}",
        "Zoë Straße\u{e0020}",
    ];
    for is_online in [true, false] {
        for name in alike {
            assert_eq!(code(&try_login(&server, json!({ "name": name })).await), "name_taken", "{name:?}");
            let fields = json!({ "zone": "inn", "name": name, "password": PASSWORD });
            refused!(connect(&server).await, "register", fields, "name_taken");
        }
        if is_online {
            ok!(zoe, "logout");
        }
    }
    for name in ["Zoë Straße \u{200d}", "\u{3164}", "Zoë\u{200b} Straße", ""] {
        assert_eq!(code(&try_login(&server, json!({ "name": name })).await), "bad_request", "{name:?}");
    }
    let mut other = guest(&server, "Zoe Strasse").await;
    refused!(other, "register", { "name": alike[1], "device": DEVICE }, "name_taken");
    refused!(other, "register", { "name": "Player 999999", "device": DEVICE }, "name_taken");
    refused!(guest(&server, "Bob").await, "register", { "name": "zoe strasse", "device": DEVICE }, "name_taken");
}

#[tokio::test]
async fn on_login_sets_name_role_and_profile_or_refuses_and_then_no_account_is_made() {
    let server = open(KEPT, &[KEEPER]);
    let mut visitor = connect(&server).await;
    let data = json!({ "name": "Visitor", "role": "moderator" });
    let reply = enter(&mut visitor, "login", json!({ "name": "Ann", "data": data })).await.unwrap();
    has(&reply, json!({ "user": { "name": "Visitor" }, "role": "moderator", "account": false }));
    let entry = json!({ "name": "Visitor", "role": "moderator", "profile": { "gold": 0 } });
    has(&ok!(visitor, "join", { "room": "lobby" })["view"]["users"][&visitor.user_id], entry);
    ok!(visitor, "sanctions");
    refused!(visitor, "set_presence", { "status": "Here" }, "busy");
    guest(&server, "Ann").await;
    assert_eq!(code(&try_login(&server, json!({ "name": "visitor" })).await), "name_taken");
    assert_eq!(code(&try_login(&server, json!({ "data": { "name": "VISITOR" } })).await), "name_taken");

    let outdated =
        try_login(&server, json!({ "device": DEVICE, "name": "Bob", "data": { "refuse": true } })).await;
    assert_eq!(outdated, Err(json!({ "code": "outdated", "message": "Please update" })));
    assert_eq!(code(&try_login(&server, json!({ "device": DEVICE, "name": "Unwelcome" })).await), "closed");
    guest(&server, "Bob").await;
    let mut unwelcome = guest(&server, "Unwelcome").await;
    refused!(unwelcome, "register", { "device": DEVICE }, "closed");
    refused!(unwelcome, "account", {}, "needs_account");
}

#[tokio::test]
async fn a_guest_who_registers_keeps_their_id_seat_and_data() {
    let server = open(KEPT, &[KEEPER]);
    let (mut ann, mut bob) = (guest(&server, "Passer-by").await, guest(&server, "Bob").await);
    let (lobby, id) = (join(&mut ann, "lobby").await, ann.user_id.clone());
    join(&mut bob, "lobby").await;
    ok!(ann, "call", { "cmd": "put", "args": { "into": "gold", "value": 7 } });
    ok!(ann, "submit_score", { "board": "points", "score": 3 });

    let reply = ok!(ann, "register", { "name": "Ann", "password": PASSWORD, "device": DEVICE });
    has(
        &reply,
        json!({ "user": { "id": id, "name": "Ann" }, "role": "player", "account": true, "resume": null }),
    );
    sees(&mut bob, &lobby, json!({ "users": { &id: { "name": "Ann", "role": "player" } } })).await;
    ok!(ann, "chat", { "room": lobby, "text": "Still here" });
    guest(&server, "Passer-by").await;

    for fields in [json!({ "token": reply["token"] }), json!({ "device": DEVICE })] {
        let mut ann = log_in(connect(&server).await, fields).await;
        let kept = json!({ "account": { "id": id }, "game": { "gold": 7, "welcomes": 1 }, "scores": [{ "score": 3 }] });
        has(&ok!(ann, "export_account"), kept);
    }
}

#[tokio::test]
async fn a_profile_that_a_client_sets_is_shown_and_kept_if_the_zone_allows_it() {
    let server = open("rooms.lobby = {}", &[]);
    let mut ann = player(&server, "Ann").await;
    let (lobby, id) = (join(&mut ann, "lobby").await, ann.user_id.clone());
    refused!(ann, "set_profile", { "profile": { "hat": "red" } }, "denied");
    edit(&server, "zones/inn.toml", &zone_file("rooms.lobby = {}\naccounts.client_profile = true"));
    ask_until(
        &mut ann,
        json!({ "op": "set_profile", "profile": { "hat": "red", "pet": "cat" } }),
        Result::is_ok,
    )
    .await
    .unwrap();
    ok!(ann, "set_profile", { "profile": { "pet": null, "age": 3 } });
    let users = json!({ "users": { &id: { "profile": { "hat": "red", "age": 3, "pet": null } } } });
    sees(&mut ann, &lobby, users.clone()).await;
    has(&ok!(player(&server, "Ann").await, "join", { "room": "lobby" })["view"], users);
}

#[tokio::test]
async fn deleting_takes_the_password_and_the_games_consent_and_leaves_nothing() {
    let server = open(KEPT, &[KEEPER]);
    let ((mut ann, token), mut bob) =
        (register(&server, "Ann").await, account(&server, "Bob", "moderator").await);
    befriend(&mut ann, &mut bob).await;
    ok!(ann, "register", { "device": DEVICE });
    ok!(ann, "submit_score", { "board": "points", "score": 3 });
    ok!(bob, "report", { "user": ann.user_id, "reason": "Rude" });
    for into in ["gold", "debts"] {
        ok!(ann, "call", { "cmd": "put", "args": { "into": into, "value": 7 } });
    }
    let export = json!({
        "account": { "name": "Ann" },
        "friends": { "friends": [{ "name": "Bob" }] },
        "logins": [{ "method": "register" }],
        "scores": [{ "board": "points" }],
        "messages": [],
        "sanctions": [],
        "game": { "gold": 7 },
    });
    has(&ok!(ann, "export_account"), export.clone());

    refused!(ann, "delete_account", {}, "wrong_password");
    refused!(ann, "delete_account", { "password": PASSWORD }, "in_debt");
    has(&ok!(ann, "export_account"), export);
    ok!(ann, "call", { "cmd": "put", "args": { "into": "debts", "value": false } });
    ok!(ann, "delete_account", { "password": PASSWORD });
    assert_eq!(ann.bye().await, "account_deleted");

    hears(&mut bob, "friend", json!({ "id": ann.user_id, "state": "none" })).await;
    assert_eq!(ok!(bob, "call", { "cmd": "gold", "args": { "of": ann.user_id } }), Value::Null);
    has(&ok!(bob, "friends"), json!({ "friends": [] }));
    has(&ok!(bob, "leaderboard", { "board": "points" }), json!({ "total": 0 }));
    has(&ok!(bob, "reports"), json!({ "items": [] }));
    refused!(bob, "login_history", { "user": ann.user_id }, "not_found");
    assert_eq!(by_token(&server, &token).await, "bad_token");
    let anew = try_login(&server, json!({ "device": DEVICE, "name": "Ann" })).await.unwrap();
    assert!(anew["user"]["name"] == "Ann" && anew["user"]["id"] != ann.user_id, "{anew}");
}
