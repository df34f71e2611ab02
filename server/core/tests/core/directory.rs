//! The directory and real rooms, with their mail delivered in a seeded random order: the races that
//! threads meet once in a while happen here all the time.

mod links;
mod lobby;
mod rig;

use innkeep_core::directory::{Directory, ZONE_ROOM};
use innkeep_core::id::{RoomId, UserId};
use innkeep_core::protocol::{JoinTarget, LeaveReason};
use innkeep_core::refusal::Code;
use innkeep_core::room::{Input, Report};
use innkeep_core::value::{Text, Value};
use rand::RngExt;
use rand::seq::IteratorRandom;
use rig::{Zone, plan};

const ZONES: [&str; 2] = [
    "[rooms.lobby]\nmax_users = 3\npersistent = true\n[rooms.final]\nexclusive = 'match'\npersistent = true\n\
     [room_types.duel]\nmax_users = 2\nexclusive = 'match'\n[room_types.den]\npersistent = true",
    "[rooms.final]\nexclusive = 'match'\npersistent = true\n[room_types.duel]\nmax_users = 2\nexclusive = 'match'",
];

/// Something that a client, a script, the operator or the clock does.
fn act(zone: &mut Zone) {
    let user = zone.online.iter().copied().choose(&mut zone.rng);
    let room = zone.directory.rooms().keys().copied().choose(&mut zone.rng).unwrap_or(RoomId(u64::MAX));
    let place = ["lobby", "final", "duel", "den"].into_iter().choose(&mut zone.rng).unwrap();
    let (is_rare, is_heads) = (zone.rng.random_bool(0.25), zone.rng.random_bool(0.5));
    match (zone.rng.random_range(0..26), user) {
        (0..4, _) | (_, None) => {
            let name = format!("Player {}", zone.rng.random_range(0..6));
            zone.login(&name).ok();
        }
        (4..12, Some(user)) => match place {
            "duel" | "den" => zone.join(user, JoinTarget::Type { name: place.into(), create: is_rare }),
            _ => zone.join(user, JoinTarget::Room(place.into())),
        },
        (12..15, Some(user)) => {
            let id = zone.next_request();
            zone.directory.leave(user, id, room);
        }
        (15, Some(user)) => {
            zone.directory.report(room, Report::Move { user, to: place.into(), data: Value::Null })
        }
        (16, Some(user)) => {
            zone.online.remove(&user);
            zone.directory.logout(user, LeaveReason::Left, None);
        }
        (17, _) if is_heads => zone.directory.close_room(room),
        (17, _) => {
            zone.rooms.get_mut(&room).into_iter().for_each(|running| running.mail.push_back(Ok(Input::Close)))
        }
        (18, _) if is_rare => zone.directory.configure(plan(ZONES[usize::from(is_heads)])),
        (19, Some(user)) => zone.directory.drop_link(user, is_heads),
        (20, Some(user)) => drop(zone.directory.resume(user, false)),
        (21, _) => zone.pass(if is_rare { 30 } else { 5 }),
        (22, _) => zone.directory.wake(room),
        (23, _) if is_rare => {
            let handover = is_heads.then(|| zone.stop());
            zone.start_again(handover);
            // A crash may have left someone in two matches, until one has seen them out.
            zone.settle();
        }
        _ => {}
    }
    zone.carry_out();
}

fn check_seats(zone: &Zone) {
    let is_in = |user: UserId, room: &RoomId| {
        zone.rooms.get(room).is_some_and(|running| running.room.has_member(user))
    };
    for (room, listing) in zone.directory.rooms() {
        assert!(listing.seats.len() <= listing.config.max_users.as_usize());
        let mut seated = zone.directory.logins().filter(|(user, _)| is_in(**user, room));
        assert!(seated.all(|(user, _)| listing.seats.contains(user)), "a member has no seat");
    }
    for (&user, _) in zone.directory.logins() {
        let rooms = zone.directory.rooms().iter();
        let matches = rooms.filter(|(room, listing)| listing.config.exclusive.is_some() && is_in(user, room));
        assert!(matches.count() <= 1, "{user} is in two matches");
    }
}

fn stir(seed: u64) -> Zone {
    let mut zone = Zone::new(ZONES[0], seed);
    for _ in 0..150 {
        act(&mut zone);
        for _ in 0..zone.rng.random_range(0..8) {
            zone.work();
            check_seats(&zone);
        }
    }
    zone
}

fn seating(directory: &Directory) -> Vec<(RoomId, Vec<UserId>)> {
    let rooms = directory.rooms().iter().filter(|&(&room, _)| directory.is_listed(room));
    rooms.map(|(&room, listing)| (room, listing.seats.iter().copied().collect())).collect()
}

#[test]
fn in_any_order_of_mail_each_request_gets_one_answer_and_no_empty_room_runs() {
    for seed in 0..120 {
        let mut zone = stir(seed);
        zone.settle();
        assert!(zone.answers.iter().all(|&count| count == 1), "seed {seed}: {:?}", zone.answers);
        for (room, listing) in zone.directory.rooms() {
            assert_eq!(listing.seats.is_empty(), listing.is_asleep(), "seed {seed}: {room}");
            assert_eq!(zone.rooms.contains_key(room), !listing.is_asleep(), "seed {seed}: {room}");
            for &user in &listing.seats {
                let (room, login) = (&zone.rooms[room].room, zone.directory.login_of(user).unwrap());
                assert!(room.has_member(user), "seed {seed}: a seat is in limbo");
                assert_eq!(room.is_connected(user), login.is_connected(), "seed {seed}: {user}");
            }
        }
        assert!(zone.rooms.contains_key(&ZONE_ROOM));

        zone.pass(30);
        zone.settle();
        assert!(
            zone.directory.logins().all(|(_, login)| login.is_connected()),
            "seed {seed}: a login lingers"
        );
    }
}

#[test]
fn shutting_at_any_moment_ends_every_login_and_room_but_leaves_persistent_ones_on_disk() {
    for seed in 0..50 {
        let mut zone = stir(seed);
        zone.directory.configure(plan(ZONES[0]));
        zone.settle();
        let rooms = zone.directory.rooms().iter();
        let persistent: Vec<_> =
            rooms.filter(|(_, listing)| listing.config.persistent).map(|(&room, _)| room).collect();
        for user in zone.online.clone() {
            zone.join(user, JoinTarget::Room("final".into()));
            zone.work();
        }
        zone.directory.shut(Code::ZONE_CLOSED.because("for the test"));
        zone.settle();
        let left = (zone.directory.logins().len(), zone.directory.rooms().len(), zone.rooms.len());
        assert_eq!(left, (0, 0, 0), "seed {seed}");

        zone.start_again(None);
        assert_eq!(zone.directory.rooms().keys().copied().collect::<Vec<_>>(), persistent, "seed {seed}");
        assert_eq!(zone.directory.logins().len(), 0, "seed {seed}");
    }
}

#[test]
fn a_stop_at_any_moment_answers_every_request_and_keeps_every_seat() {
    for seed in 0..50 {
        let mut zone = stir(seed);
        let handover = zone.stop();
        assert!(zone.answers.iter().all(|&count| count == 1), "seed {seed}: {:?}", zone.answers);
        assert!(zone.online.iter().all(|&user| zone.directory.is_at_rest(user)), "seed {seed}");
        let (online, before) = (zone.online.clone(), seating(&zone.directory));
        zone.start_again(Some(handover));
        assert_eq!(zone.online, online, "seed {seed}");
        let after = seating(&zone.directory);
        assert!(before.iter().all(|room| after.contains(room)), "seed {seed}: {before:?} became {after:?}");
    }
}

#[test]
fn posts_arrive_once_and_in_order_through_sleep_and_stops() {
    for seed in 0..100 {
        let mut zone = Zone::new(ZONES[1], seed);
        let names: Vec<Text> = (0..40).map(|n| n.to_string().into()).collect();
        for name in &names {
            let is_stopping = zone.rng.random_bool(0.1);
            if is_stopping {
                zone.directory.stop();
            }
            let post = Report::Post { to: Some("final".into()), name: name.clone(), data: Value::Null };
            zone.directory.report(ZONE_ROOM, post);
            if is_stopping {
                let handover = zone.stop();
                zone.start_again(Some(handover));
            }
            for _ in 0..zone.rng.random_range(0..25) {
                zone.work();
            }
        }
        zone.settle();
        assert_eq!(zone.posts.into_iter().map(|(_, name)| name).collect::<Vec<_>>(), names, "seed {seed}");
    }
}
