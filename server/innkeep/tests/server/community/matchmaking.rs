//! Invitations, parties and queues.

use super::*;

const ZONE: &str = "
extension = 'rater'
friends.max_party = 3
room_types.table = { ownable = true }
room_types.club = { ownable = true, invitations = 'owner' }
room_types.match = { extension = 'match', max_users = 4, client_join = false }
queues.duel = { room_type = 'match', max_users = 2, skill = 'rating', widen_per_second = 0 }
queues.casual = { room_type = 'match', fill_seconds = 0 }
queues.closed = { room_type = 'match', client_queue = false }
[queues.teams]
room_type = 'match'
min_users = 4
teams = 2
skill = 'rating'
skill_window = 500
match_on = ['region']
";
const SCRIPTS: [(&str, &str); 2] = [
    (
        "rater",
        "function on_login(zone, user, data) user.profile.rating = data.rating end
         function cmd_is_connected(zone, user, args) return zone:user(args.id).connected end",
    ),
    (
        "match",
        "function on_create(room, options, data) room.vars.data = data end
         function on_join(room, user) user.vars.team = user.team end",
    ),
];

async fn rated<const N: usize>(server: &Server, ratings: [(&str, i32); N]) -> [Client; N] {
    let mut players = Vec::new();
    for (name, rating) in ratings {
        players
            .push(log_in(connect(server).await, json!({ "name": name, "data": { "rating": rating } })).await);
    }
    players.try_into().ok().unwrap()
}

async fn four(server: &Server) -> [Client; 4] {
    rated(server, [("Ann", 1200), ("Bob", 1190), ("Cat", 1000), ("Dan", 1010)]).await
}

#[tokio::test]
async fn an_invitation_is_answered_once_and_both_sides_hear_how_it_ended() {
    let server = open(ZONE, &SCRIPTS);
    let [mut ann, mut bob, mut cat, _] = four(&server).await;
    let (room, _) = create(&mut ann, json!({ "type": "table", "password": "sesame", "title": "Ours" })).await;
    for outcome in ["declined", "cancelled", "expired", "accepted"] {
        let seconds = if outcome == "expired" { 1 } else { 3600 };
        let sent =
            ok!(ann, "invite", { "to": bob.user_id, "room": room, "seconds": seconds, "data": [outcome] });
        let id = &sent["invitation"];
        let news = json!({ "invitation": id, "from": { "name": "Ann" }, "room": { "title": "Ours" }, "data": [outcome] });
        has(&bob.event("invitation").await, news);
        refused!(cat, "cancel_invitation", { "invitation": id }, "not_found");
        refused!(ann, "answer_invitation", { "invitation": id, "accept": true }, "not_found");
        match outcome {
            "expired" => {}
            "cancelled" => drop(ok!(ann, "cancel_invitation", { "invitation": id })),
            _ => drop(ok!(bob, "answer_invitation", { "invitation": id, "accept": outcome == "accepted" })),
        }
        let end = json!({ "invitation": id, "to": bob.user_id, "outcome": outcome });
        for side in [&mut ann, &mut bob] {
            has(&side.event("invitation_ended").await, end.clone());
        }
        refused!(bob, "answer_invitation", { "invitation": id, "accept": true }, "not_found");
    }
    ok!(bob, "chat", { "room": room, "text": "In" });
    refused!(ann, "invite", { "to": bob.user_id, "room": room }, "already_joined");
    refused!(ann, "invite", { "to": "u.999999", "room": room }, "not_found");

    ok!(bob, "invite", { "to": cat.user_id, "room": room });
    let second = ok!(bob, "invite", { "to": cat.user_id, "room": room });
    has(&ok!(cat, "status"), json!({ "invitations": [second] }));
    ok!(bob, "logout");
    has(&ok!(cat, "status"), json!({ "invitations": [] }));

    let (club, _) = create(&mut ann, json!({ "type": "club" })).await;
    join(&mut cat, &club).await;
    refused!(cat, "invite", { "to": guest(&server, "Eve").await.user_id, "room": club }, "denied");
}

#[tokio::test]
async fn a_party_is_led_by_one_and_ends_with_one() {
    let server = open(ZONE, &SCRIPTS);
    let [mut ann, mut bob, mut cat, mut dan] = four(&server).await;
    let late = ok!(ann, "invite", { "to": dan.user_id, "party": true });
    has(
        &form_party(&mut ann, &mut bob).await,
        json!({ "leader": ann.user_id, "members": [{ "name": "Ann" }, { "name": "Bob" }] }),
    );
    refused!(bob, "invite", { "to": cat.user_id, "party": true }, "denied");
    refused!(bob, "queue", { "queue": "duel" }, "denied");
    refused!(bob, "leave_party", { "user": ann.user_id }, "denied");

    ok!(ann, "queue", { "queue": "teams", "properties": { "region": "eu" } });
    hears(&mut bob, "queue", json!({ "queue": "teams", "state": "waiting" })).await;
    form_party(&mut ann, &mut cat).await;
    hears(&mut bob, "queue", json!({ "state": "left" })).await;
    refused!(dan, "answer_invitation", { "invitation": late["invitation"], "accept": true }, "list_full");
    refused!(ann, "queue", { "queue": "teams", "properties": { "region": "eu" } }, "too_large");

    ok!(ann, "logout");
    hears(&mut cat, "party", json!({ "party": { "leader": bob.user_id, "members": [{}, {}] } })).await;
    ok!(bob, "leave_party", { "user": cat.user_id });
    for member in [&mut bob, &mut cat] {
        hears(member, "party", json!({ "party": null })).await;
        has(&ok!(member, "status"), json!({ "party": null, "queue": null }));
    }
}

#[tokio::test]
async fn a_match_evens_out_its_teams_but_keeps_a_party_together_and_on_create_gets_the_roster() {
    let server = open(ZONE, &SCRIPTS);
    let mut players = four(&server).await;
    let ticket = json!({ "queue": "teams", "properties": { "region": "eu" } });
    let mut abroad = guest(&server, "Eve").await;
    ok!(abroad, "queue", { "queue": "teams", "properties": { "region": "us" } });

    for has_party in [false, true] {
        let [ann, bob, ..] = &mut players;
        let party = if has_party { form_party(ann, bob).await["id"].take() } else { Value::Null };
        for (_, player) in players.iter_mut().enumerate().filter(|&(seat, _)| !has_party || seat != 1) {
            ok!(player, "queue", ticket);
        }
        let mut teams = Vec::new();
        for player in &mut players {
            let matched = hears(player, "queue", json!({ "state": "matched" })).await;
            let joined = hears(player, "joined", json!({ "room": matched["room"] })).await;
            let (roster, view) = (matched["roster"].as_array().unwrap(), &joined["view"]);
            has(
                &view["vars"]["data"],
                json!({ "queue": "teams", "roster": roster, "properties": { "region": "eu" } }),
            );
            let own = roster.iter().find(|entry| entry["id"] == player.user_id).unwrap();
            has(
                &view["users"][&player.user_id],
                json!({ "vars": { "team": own["team"] }, "profile": { "rating": own["skill"] } }),
            );
            assert_eq!(
                (roster.len(), &own["party"]),
                (4, if teams.len() < 2 { &party } else { &Value::Null })
            );
            teams.push(own["team"].as_i64().unwrap());
            refused!(abroad, "join", { "room": matched["room"] }, "denied");
        }
        assert_eq!(
            (teams[0] == teams[1], teams.iter().sum::<i64>()),
            (has_party, 1 + 1 + 2 + 2),
            "{teams:?}"
        );
    }
    has(&ok!(abroad, "status"), json!({ "queue": { "queue": "teams" } }));
}

#[tokio::test]
async fn a_queue_passes_over_those_who_are_too_far_in_skill_have_left_or_have_dropped() {
    let server = open(ZONE, &SCRIPTS);
    let ratings = [("Ace", 2000), ("Gone", 1000), ("Away", 1000), ("Ann", 1000), ("Bob", 1100)];
    let [mut ace, mut gone, mut away, mut ann, mut bob] = rated(&server, ratings).await;
    refused!(ace, "queue", { "queue": "duel", "skill": 1000 }, "denied");
    refused!(ace, "queue", { "queue": "closed" }, "denied");
    refused!(ace, "queue", { "queue": "missing" }, "not_found");
    ok!(ace, "queue", { "queue": "duel" });
    ok!(gone, "queue", { "queue": "duel" });
    ok!(gone, "unqueue");
    ok!(away, "queue", { "queue": "duel" });
    away.close().await;
    let is_connected = json!({ "op": "call", "cmd": "is_connected", "args": { "id": away.user_id } });
    ask_until(&mut ann, is_connected, |reply| *reply == Ok(json!(false))).await.unwrap();
    for player in [&mut ann, &mut bob] {
        ok!(player, "queue", { "queue": "duel" });
    }
    let matched = hears(&mut ann, "queue", json!({ "state": "matched" })).await;
    has(&matched["roster"], json!([{ "name": "Ann", "team": null }, { "name": "Bob" }]));

    away.resume(&server.address).await.unwrap();
    ok!(gone, "queue", { "queue": "duel" });
    hears(&mut away, "queue", json!({ "state": "matched" })).await;

    for player in [&mut ann, &mut bob] {
        ok!(player, "queue", { "queue": "casual" });
    }
    hears(&mut bob, "queue", json!({ "queue": "casual", "state": "matched", "roster": [{}, {}] })).await;

    edit(&server, "zones/inn.toml", &zone_file(&ZONE.replace("queues.duel", "queues.renamed")));
    hears(&mut ace, "queue", json!({ "queue": "duel", "state": "failed" })).await;
}
