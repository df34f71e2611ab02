//! What an operator is told before a save, held against what the directory then does.

use innkeep_core::config::{Name, ZoneFile};
use innkeep_core::directory::{Directory, Order, Plan, Severity, ZONE_ROOM};
use innkeep_core::id::ResumeKey;
use innkeep_core::protocol::JoinTarget;
use innkeep_core::room::{Input, Report};
use innkeep_core::value::Value;

const ZONE: &str = "[rooms.lobby]\n[room_types.duel]\nmax_users = 2\n";

fn plan(text: &str) -> Plan {
    Plan { config: ZoneFile::parse("z.toml", text.as_bytes()).unwrap().config, ..Plan::default() }
}

/// Three players, who are all in the lobby and fill one and a half duels.
fn busy_zone() -> Directory {
    busy(ZONE)
}

fn busy(zone: &str) -> Directory {
    let mut ids = 1..;
    let mut directory =
        Directory::new(Name::new("z").unwrap(), plan(zone), Box::new(move || Ok(ids.next().unwrap())));
    for n in 0..3 {
        let user = directory.login(None, None, Value::Null, ResumeKey([n; 32])).unwrap();
        directory.report(ZONE_ROOM, Report::Seated(user));
        directory.join(user, None, JoinTarget::Room("lobby".into()), Value::empty_map());
        directory.join(
            user,
            None,
            JoinTarget::Type { name: "duel".into(), create: false },
            Value::empty_map(),
        );
        while let Some(order) = directory.poll_order() {
            if let Order::Tell(room, Input::Join(_)) = order
                && room != ZONE_ROOM
            {
                directory.report(room, Report::Seated(user));
            }
        }
    }
    directory
}

#[test]
fn the_gravest_effect_is_told_first_and_comes_true() {
    use Severity::{Danger, Note, Warning};
    let with = |key: &str| format!("{key}\n{ZONE}");
    // The last column is how many of the three rooms can still be joined afterwards.
    let cases = [
        (
            ZONE.replace("lobby]", "lobby]\nenabled = false"),
            Danger,
            "The room `lobby` closes, which puts out 3 players",
            2,
        ),
        (
            format!("{ZONE}enabled = false"),
            Warning,
            "2 rooms of the type `duel`, with 3 players, will play on until empty",
            1,
        ),
        (
            format!("{ZONE}extension = 'x'"),
            Warning,
            "2 rooms of the type `duel`, with 3 players, will play on until empty",
            1,
        ),
        (
            ZONE.replace('2', "1"),
            Warning,
            "1 room of the type `duel` will be over the new size of 1 seat.",
            3,
        ),
        (
            format!("{ZONE}tick_rate = 5"),
            Note,
            "2 rooms of the type `duel`, with 3 players, will take the new `tick_rate`",
            3,
        ),
        (format!("{ZONE}[rooms.snug]"), Note, "The room `snug` opens.", 4),
        (
            format!("{ZONE}[rooms.snug]\nenabled = false\n[room_types.den]"),
            Note,
            "Rooms of the type `den` can be made.",
            3,
        ),
        (
            with("maintenance = ''"),
            Warning,
            "New logins are refused for maintenance. Nobody is put out (3 players",
            3,
        ),
        (with("max_users = 3"), Warning, "With a limit of 3 players, the zone is full.", 3),
        (with("extension = 'x'"), Warning, "New logins are refused until `x` loads.", 3),
        (
            with("limits.handler_ms = 5"),
            Warning,
            "`handler_ms` goes from 100 to 5. It applies at once, to 3 players in 3 rooms.",
            3,
        ),
        (
            with("limits.rooms_per_user = 1"),
            Warning,
            "`rooms_per_user` goes from 32 to 1. That leaves 3 players over it",
            3,
        ),
    ];
    for (text, severity, start, listed) in cases {
        let mut directory = busy_zone();
        let effects = directory.impact(Some(&plan(&text)));
        assert!(effects[0].severity == severity && effects[0].text.starts_with(start), "{text}: {effects:?}");
        directory.configure(plan(&text));
        assert_eq!(
            directory.rooms().keys().filter(|&&room| directory.is_listed(room)).count(),
            listed,
            "{text}"
        );
        assert_eq!(directory.impact(Some(&plan(&text))), [], "{text}");
    }
}

#[test]
fn stopping_a_zone_or_swapping_its_script_is_a_danger() {
    let mut directory = busy_zone();
    let stops = directory.impact(None);
    assert_eq!(stops[0].text, "The zone stops, which disconnects 3 players and closes 3 rooms.");
    assert_eq!(directory.impact(Some(&plan("enabled = false"))), stops);

    directory.configure(plan(&format!("extension = 'old'\n{ZONE}")));
    let swap = &directory.impact(Some(&plan(ZONE)))[0];
    assert_eq!((stops[0].severity, swap.severity), (Severity::Danger, Severity::Danger));
    assert!(swap.text.contains("`old` stops, and loses its state"), "{swap:?}");
}

#[test]
fn persistent_rooms_are_said_to_stay_on_disk_and_are_not_closed() {
    let zone = "[rooms.lobby]\npersistent = true\n[room_types.duel]\nmax_users = 2\npersistent = true\n";
    let cases = [
        (zone.replace("lobby]", "lobby]\nenabled = false"), "`lobby` puts out 3 players. It stays on disk"),
        (format!("{zone}enabled = false"), "They stay on disk, and come back with their type"),
        (zone.replacen("true", "false", 1), "`lobby` will no longer be on disk, and will be lost in a crash"),
        ("enabled = false".into(), "3 persistent rooms will stay on disk"),
    ];
    for (text, told) in cases {
        let mut directory = busy(zone);
        let effects = directory.impact(Some(&plan(&text)));
        assert!(effects.iter().any(|effect| effect.text.contains(told)), "{text}: {effects:?}");
        directory.configure(plan(&text));
        let mut orders = std::iter::from_fn(|| directory.poll_order());
        assert!(
            !orders.any(|order| matches!(order, Order::Tell(_, Input::Close) | Order::Discard(_))),
            "{text}"
        );
    }
}
