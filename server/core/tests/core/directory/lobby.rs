//! Owners, spectators, invitations, parties, queues and watched lists, in any order of mail.

use std::collections::{BTreeMap, BTreeSet};

use innkeep_core::directory::ZONE_ROOM;
use innkeep_core::id::{RoomId, UserId};
use innkeep_core::protocol::{Incoming, JoinTarget, LeaveReason, Request, RoomFilter};
use innkeep_core::room::{Call, Input, Report};
use innkeep_core::value::Value;
use rand::RngExt;
use rand::seq::IteratorRandom;
use serde_json::{Value as Json, json};

use super::rig::Zone;

const ZONE: &str = "resume_seconds = 3600\nroom_list_ms = 10\n\
    [room_types.table]\nownable = true\nmax_users = 2\nmax_spectators = 1\nexclusive = 'game'\n\
    [room_types.match]\nmax_users = 3\nexclusive = 'game'\n[queues.match]\nfill_seconds = 2";

fn ask(zone: &mut Zone, user: UserId, request: Json) {
    let id = zone.next_request();
    match Incoming::from_value(serde_json::from_value(request).unwrap()).request.unwrap() {
        Request::Join { target, options, pass } => zone.directory.join_with(user, id, target, options, pass),
        // As a driver does, the test answers for a room that the user is not in.
        Request::ToRoom { room, request } => match zone.rooms.get_mut(&room.unwrap_or(ZONE_ROOM)) {
            Some(running) if running.mail.is_empty() && running.room.has_member(user) => {
                running.mail.push_back(Ok(Input::Request { user, id, request }));
            }
            _ => drop(zone.answers.pop()),
        },
        other => panic!("{other:?}"),
    }
}

fn act(zone: &mut Zone, watcher: UserId) {
    let mut someone = || zone.online.iter().copied().filter(|&user| user != watcher).choose(&mut zone.rng);
    let (Some(user), Some(other)) = (someone(), someone()) else { return drop(zone.login("First")) };
    let any = zone.directory.rooms().keys().copied().choose(&mut zone.rng).unwrap_or(RoomId(u64::MAX));
    let own = zone.directory.login_of(user).and_then(|login| login.seats.first().copied()).unwrap_or(any);
    let is_heads = zone.rng.random_bool(0.5);
    match zone.rng.random_range(0..26) {
        0..3 => drop(zone.login(&format!("Player {}", zone.answers.len() % 9))),
        3..5 => ask(zone, user, json!({ "op": "create_room", "type": "table", "hidden": is_heads })),
        5..8 => ask(zone, user, json!({ "op": "join", "room": any, "spectate": is_heads })),
        8..11 => ask(zone, user, json!({ "op": "switch_seat", "room": own, "spectate": is_heads })),
        11 => ask(
            zone,
            user,
            json!({ "op": "edit_room", "room": own, "hidden": is_heads, "locked": !is_heads }),
        ),
        12 => ask(zone, user, json!({ "op": "remove_user", "room": own, "user": other })),
        13 => ask(zone, user, json!({ "op": "invite", "to": other, "room": own })),
        14 => ask(zone, user, json!({ "op": "invite", "to": other, "party": true })),
        15..17 => {
            let Some(news) = zone.news.iter().rfind(|news| *news.get("ev") == "invitation".into()) else {
                return;
            };
            let answer =
                json!({ "op": "answer_invitation", "invitation": news.get("invitation"), "accept": true });
            for user in zone.online.clone() {
                ask(zone, user, answer.clone());
                (0..8).for_each(|_| _ = zone.work());
            }
        }
        17..20 => ask(zone, user, json!({ "op": "queue", "queue": "match" })),
        20 => {
            let options = serde_json::from_value(json!({ "type": "table", "users": [user, other] })).unwrap();
            let from = if zone.directory.rooms().contains_key(&own) { own } else { ZONE_ROOM };
            zone.directory.report(from, Report::Call(1, Call::CreateRoom(options)));
        }
        21 => zone.join(user, JoinTarget::Type { name: "table".into(), create: false }),
        22 if is_heads => {
            zone.online.remove(&user);
            zone.directory.logout(user, LeaveReason::Left, None);
        }
        22 => zone.directory.close_room(any),
        23 if is_heads => {
            let handover = zone.stop();
            zone.start_again(Some(handover));
            zone.online.clone().into_iter().for_each(|user| zone.directory.resume(user, false).unwrap());
        }
        _ => zone.pass(1),
    }
    zone.carry_out();
}

/// The list of rooms that a client has put together from its news.
fn watched(zone: &Zone) -> Value {
    let mut rooms = BTreeMap::new();
    for news in zone.news.iter().filter(|news| *news.get("ev") == "rooms".into()) {
        rooms.extend(
            news.get("changed")
                .items()
                .iter()
                .map(|entry| (entry.get("id").parse::<RoomId>(), entry.clone())),
        );
        news.get("removed").items().iter().for_each(|id| drop(rooms.remove(&id.parse())));
    }
    rooms.into_values().collect()
}

#[test]
fn no_seat_is_overbooked_or_lost_and_a_watched_list_ends_up_true() {
    let mut seen = BTreeSet::new();
    for seed in 0..60 {
        let mut zone = Zone::new(ZONE, seed);
        let watcher = zone.login("Watcher").unwrap();
        zone.settle();
        ask(&mut zone, watcher, json!({ "op": "watch_rooms" }));
        zone.settle();
        for _ in 0..200 {
            act(&mut zone, watcher);
            (0..zone.rng.random_range(0..14)).for_each(|_| _ = zone.work());
            for listing in zone.directory.rooms().values() {
                assert!(listing.players() <= listing.config.max_users.as_usize(), "seed {seed}");
                assert!(listing.spectators.len() <= listing.config.max_spectators.as_usize(), "seed {seed}");
            }
        }
        for _ in 0..6 {
            zone.settle();
            zone.pass(1);
        }
        zone.settle();
        assert!(zone.answers.iter().all(|&count| count == 1), "seed {seed}: {:?}", zone.answers);
        for (room, listing) in zone.directory.rooms() {
            let header = zone.rooms[room].room.header();
            let seated = |spectates| {
                BTreeSet::from_iter(
                    header.members.iter().filter(|it| it.is_spectator == spectates).map(|it| it.user),
                )
            };
            assert_eq!(
                (&seated(true), seated(false).len()),
                (&listing.spectators, listing.players()),
                "seed {seed}: {room}"
            );
            assert!(!listing.seats.is_empty() && header.door == listing.door, "seed {seed}: {room}");
            seen.extend((!listing.spectators.is_empty()).then_some("spectator".to_owned()));
        }
        assert_eq!(
            watched(&zone),
            zone.directory.list(&RoomFilter { limit: 1000, ..Default::default() }),
            "seed {seed}"
        );
        seen.extend(zone.news.iter().flat_map(|it| {
            ["ev", "state", "outcome"].map(|key| it.get(key).as_str().unwrap_or("").to_owned())
        }));
    }
    for kind in ["spectator", "matched", "accepted", "party", "rooms"] {
        assert!(seen.contains(kind), "no schedule had: {kind}");
    }
}

#[test]
fn a_stuck_room_is_sent_only_so_many_of_one_users_changes_of_seat() {
    let mut zone = Zone::new(ZONE, 0);
    let user = zone.login("Ann").unwrap();
    zone.settle();
    zone.join(user, JoinTarget::Type { name: "table".into(), create: true });
    zone.settle();
    let room = zone.directory.login_of(user).unwrap().seats[0];
    zone.rooms.remove(&room);
    let first = zone.answers.len();
    for _ in 0..70 {
        ask(&mut zone, user, json!({ "op": "switch_seat", "room": room, "spectate": true }));
        zone.settle();
    }
    assert_eq!(zone.answers[first..], [[0; 64].as_slice(), &[1; 6]].concat());
}
