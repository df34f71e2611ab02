//! A room as data: what comes back, in which order the script hears of it, and what is refused.

mod bytes;
mod commits;

use std::time::Duration;

use innkeep_core::id::ResumeKey;
use innkeep_core::room::{Input, RestoreError, Setup};
use innkeep_core::snapshot::{HEADER_PREFIX, Header, Occasion, forget_keys, from_blob};
use innkeep_core::value::Value;
use serde_json::json;

use crate::harness::rig::{ANN, BOB, PERSISTENT, Rig, ZONE, setup};
use crate::harness::{HALL, in_both, on_script_stack};

const LUA: &str = "game/main.lua";
const RHAI: &str = "game/main.rhai";

const FULL_LUA: &str = r#"
    function on_create(room)
        room.state = { ticks = 0, empty = list(), far = math.huge, bytes = buffer.create(2), me = room }
        room.vars.board = { { 1, 0.5 }, list() }
        room:remove_entity(room:add_entity("gone", {}))
        room:every(0.7, "ring", { room })
    end
    function on_join(room, user)
        room.state.it = user
        user.team, user.vars.score, user.secret.card = "red", 1, room:random(1, 1000000)
        room:add_entity("ball", { x = 1.5, y = 2, trail = { 1 } }, { owner = user })
        room.locked = #room:users() == 2
    end
    function on_tick(room) room.state.ticks += 1 room:entities()[1].x += room:random() end
    function ring(room, data) room.vars.rang = room:now() end
    function cmd_next(room) return { room:add_entity("new", {}).id, room:after(9, "ring"), room:random() } end"#;
const FULL_RHAI: &str = r#"
    fn on_create(room) {
        room.state = #{ ticks: 0, empty: [], far: 1.0 / 0.0, bytes: blob(2), me: room };
        room.vars.board = [[1, 0.5], []];
        room.remove_entity(room.add_entity("gone", #{}));
        room.every(0.7, "ring", [room]);
    }
    fn on_join(room, user) {
        room.state.it = user;
        user.team = "red"; user.vars.score = 1; user.secret.card = room.random(1, 1000000);
        room.add_entity("ball", #{ x: 1.5, y: 2, trail: [1] }, #{ owner: user });
        room.locked = room.users().len() == 2;
    }
    fn on_tick(room) { room.state.ticks += 1; let ball = room.entities()[0]; ball.x += room.random(); }
    fn ring(room, data) { room.vars.rang = room.now(); }
    fn cmd_next(room) { [room.add_entity("new", #{}).id, room.after(9, "ring"), room.random()] }"#;

/// A match under way, between two ticks.
fn full_room(zone: &str, path: &str, script: &str) -> Rig {
    let mut rig = Rig::with_ann(zone, path, script);
    rig.join(BOB);
    rig.pass(1.03);
    rig
}

fn resumed(mut rig: Rig) -> Rig {
    [ANN, BOB].into_iter().for_each(|user| rig.resume(user, false));
    rig
}

#[test]
fn a_room_that_was_stopped_plays_on_as_one_that_was_not_in_either_language() {
    in_both([FULL_LUA], [FULL_RHAI], |path, [script]| {
        for (next_path, next_script) in [(LUA, FULL_LUA), (RHAI, FULL_RHAI)] {
            let mut steady = full_room(HALL, path, script);
            let mut stopped =
                resumed(full_room(HALL, path, script).restarted_with(setup(HALL, next_path, next_script)));
            assert!(stopped.image().parts.is_empty(), "a later crash must not revive it");
            // The next tick is due in 0.02 s.
            for seconds in [0.0, 0.021, 2.0] {
                steady.pass(seconds);
                stopped.pass(seconds);
                assert_eq!(stopped.room.dump(), steady.room.dump());
            }
            assert_eq!(stopped.ask("next"), steady.ask("next"));
            stopped.check_view(BOB);
            assert_eq!(stopped.log(), [""; 0]);
        }
    });
}

#[test]
fn a_crash_seeds_the_generator_anew() {
    in_both([FULL_LUA], [FULL_RHAI], |path, [script]| {
        let mut rig = resumed(full_room(PERSISTENT, path, script).restarted());
        let (mut crashed, before) = (resumed(rig.after_crash()), rig.ask("next"));
        let after = crashed.ask("next");
        assert!(before[0] == after[0] && before[1] == after[1] && before[2] != after[2], "{before} {after}");
    });
}

#[test]
fn lua_keeps_shared_tables_cycles_odd_keys_and_any_depth() {
    let script = r#"
        function cmd_make(room, user)
            local shared, deep = { n = 1 }, {}
            for _ = 1, 20000 do deep = { deep } end
            room.vars.shared = shared
            room.state = { shared = shared, deep = deep, nan = 0 / 0, raw = "\255", at = vector.create(1, 2, 3) }
            room.state.keys = { [shared] = 1, [user] = 2, [true] = 3, [0.5] = 4, [-1] = 5 }
            room.state.whole = room.state
            room.state.lost = print
        end
        function cmd_check(room, user)
            local state, depth = room.state.whole.whole, 0
            state.shared.n += 1
            while state.deep[1] do state.deep, depth = state.deep[1], depth + 1 end
            local keys = state.keys
            return { room.vars.shared.n, depth, state.nan ~= state.nan, state.raw:byte(), state.at.z,
                { keys[room.vars.shared], keys[user], keys[true], keys[0.5], keys[-1] } }
        end"#;
    on_script_stack(|| {
        let mut rig = Rig::with_ann(PERSISTENT, LUA, script);
        rig.ask("make");
        rig.pass(4.0);
        assert_eq!(rig.log(), ["left out of the saved room: room.state.lost is a function"]);
        let mut back = rig.after_crash();
        back.resume(ANN, true);
        assert_eq!(back.room.checksum(), rig.room.checksum());
        assert_eq!(back.ask("check"), json!([2, 20000, true, 255, 3, [1, 2, 3, 4, 5]]));
    });
}

#[test]
fn rhai_keeps_the_kinds_of_numbers() {
    let script = r#"
        fn cmd_make(room) {
            room.state = #{ float: 1.0, int: 1, huge: 9223372036854775807, letter: 'x', unit: () };
            room.vars.float = 2.0;
            room.add_entity("ball", #{ x: 3.0, y: 3 });
        }
        fn cmd_check(room) {
            let ball = room.entities()[0];
            (room.state.values() + [room.vars.float, ball.x, ball.y]).map(|value| `${type_of(value)} ${value}`)
        }"#;
    on_script_stack(|| {
        let mut rig = Rig::with_ann(HALL, RHAI, script);
        rig.ask("make");
        let before = rig.ask("check");
        assert_eq!(
            (&before[0], &before[6], &before[7]),
            (&json!("f64 1.0"), &json!("f64 3.0"), &json!("i64 3"))
        );
        assert_eq!(resumed(rig.restarted()).ask("check"), before);
    });
}

const HOOKS_LUA: &str = r#"
    function note(room, word) room.state.log = `{room.state.log or ""}{word};` end
    function on_create(room) note(room, "create") end
    on_start = on_create
    function on_reload(room) note(room, "reload") end
    function on_restore(room, crashed) note(room, `restore {crashed}`) end
    function on_drop(room, user) note(room, `drop {user.id}`) end
    function cmd_later(room, user, seconds) room:after(seconds, "note", "timer") end"#;
const HOOKS_RHAI: &str = r#"
    fn note(room, word) { room.state.log = `${room.state.log ?? ""}${word};`; }
    fn on_create(room) { note(room, "create"); }
    fn on_start(room) { note(room, "create"); }
    fn on_reload(room) { note(room, "reload"); }
    fn on_restore(room, crashed) { note(room, `restore ${crashed}`); }
    fn on_drop(room, user) { note(room, `drop ${user.id}`); }
    fn cmd_later(room, user, seconds) { room.after(seconds, "note", "timer"); }"#;

#[test]
fn the_script_hears_of_a_reload_then_the_restore_then_the_drops() {
    in_both([HOOKS_LUA], [HOOKS_RHAI], |path, [script]| {
        for zone in [PERSISTENT, ZONE] {
            let mut rig = Rig::with_ann(zone, path, script);
            rig.join(BOB);
            rig.tell(Input::Drop(ANN));
            let rig = rig.restarted_with(setup(zone, path, &format!("{script}\n"))).after_crash();
            let log = "create;drop u.1;reload;restore false;drop u.2;restore true;";
            assert_eq!(rig.room.state()["state"]["log"], log);
        }
    });
}

#[test]
fn an_empty_persistent_room_sleeps_until_its_timer() {
    in_both([HOOKS_LUA], [HOOKS_RHAI], |path, [script]| {
        let mut rig = Rig::with_ann(&format!("{PERSISTENT}empty_seconds = 2"), path, script);
        rig.tell(Input::Sleep);
        [2.5, 60.0].into_iter().for_each(|seconds| drop(rig.call(ANN, "later", Value::Float(seconds))));
        rig.leave(ANN);
        rig.pass(2.4);
        assert_eq!(rig.reports(), ["StaysAwake", "Left(UserId(1))"], "a timer is about to run");
        rig.pass(0.1);
        assert_eq!(rig.reports(), ["Idle"]);
        rig.tell(Input::Sleep);
        assert!(rig.reports()[0].starts_with("Asleep") && rig.room.is_closed());

        let header = Header::read(&rig.image().parts).unwrap();
        assert_eq!((header.occasion, header.next_timer), (Occasion::Asleep, Some(Duration::from_secs(60))));
        let woken = Rig::restore(rig.image(), rig.setup.clone(), Duration::from_millis(57_500)).unwrap();
        assert_eq!(woken.room.state()["state"]["log"], "create;timer;restore false;timer;");
    });
}

#[test]
fn a_script_that_is_missing_or_will_not_take_the_room_loses_nothing() {
    on_script_stack(|| {
        let mut rig =
            Rig::with_ann(HALL, LUA, "function on_create(room) room.state.big = ('x'):rep(3e6) end");
        rig.tell(Input::Stop);
        let refusal = |setup| Rig::restore(rig.image(), setup, Duration::ZERO).err();
        let missing = refusal(Setup { extension: None, ..rig.setup.clone() });
        assert!(matches!(missing, Some(RestoreError::NoScript(name)) if &*name == "game"));
        let other = refusal(setup("[rooms.hall]\nextension = 'other'", "other.lua", ""));
        assert!(matches!(other, Some(RestoreError::NoScript(_))));
        let broken = refusal(setup(HALL, LUA, "function on_reload() store.set('a', 'b', 1) error('no') end"));
        assert_eq!(broken, Some(RestoreError::Refused("extensions/game/main.lua:1: no".into())));
        let small = refusal(setup(&format!("limits.script_memory_mb = 2\n{HALL}"), LUA, ""));
        assert!(matches!(small, Some(RestoreError::Refused(cause)) if cause.contains("does not fit")));
        assert_eq!(refusal(setup(HALL, RHAI, "")), None);
    });
}

#[test]
fn a_zone_with_another_script_starts_afresh_with_its_logins() {
    on_script_stack(|| {
        let mut rig = Rig::with_ann(ZONE, LUA, HOOKS_LUA);
        rig.call(ANN, "later", Value::Int(5));
        let state = rig.restarted_with(setup("extension = 'other'", "other.lua", HOOKS_LUA)).room.state();
        assert_eq!((&state["state"]["log"], &state["timers"]), (&json!("create;drop u.1;"), &json!({})));
    });
}

#[test]
fn the_header_is_read_from_its_own_parts_and_keys_can_be_forgotten() {
    on_script_stack(|| {
        let mut rig = full_room(HALL, LUA, FULL_LUA);
        rig.tell(Input::Drop(BOB));
        rig.tell(Input::Stop);
        let mut image = rig.image();
        let mut parts = image.parts.clone();
        parts.retain(|name, _| name.starts_with(HEADER_PREFIX));
        let header = Header::read(&parts).unwrap();
        assert_eq!((header.is_locked, header.is_persistent, header.epoch.as_secs()), (true, false, 60));
        assert_eq!(header.script.unwrap().1, rig.setup.extension.as_ref().unwrap().version);
        let seats: Vec<_> = header.members.iter().map(|seat| (seat.user, seat.key, seat.connected)).collect();
        assert_eq!(seats, [(ANN, ResumeKey::of("u.1"), true), (BOB, ResumeKey::of("u.2"), false)]);

        forget_keys(&mut image.parts).unwrap();
        let back = Rig::restore(image, rig.setup.clone(), Duration::ZERO).unwrap();
        assert_eq!(back.room.header().members[1].key, ResumeKey::default());
    });
}

#[test]
fn a_restarted_room_and_one_made_from_its_blob_do_the_same() {
    let lua = format!(
        "{FULL_LUA}\nfunction cmd_odd() return {{ math.random(1e6), math.random(), os.clock() }} end"
    );
    let rhai = format!("{FULL_RHAI}\nfn cmd_odd(room) {{ room.random() }}");
    in_both([&lua], [&rhai], |path, [script]| {
        let mut live = full_room(PERSISTENT, path, script);
        live.tell(Input::Drop(BOB));
        let blob = live.room.restart(live.now()).unwrap();
        let keys = |header: Header| header.members.iter().map(|seat| seat.key).collect::<Vec<_>>();
        assert_eq!(keys(Header::read(&from_blob(&blob).unwrap()).unwrap()), [ResumeKey::default(); 2]);
        let mut copy = Rig::from_blob(&blob, live.setup.clone(), live.now()).unwrap();
        live.tell(Input::Flush);
        live.events(ANN);
        live.events(BOB);

        let play = |rig: &mut Rig| {
            let first = rig.ask("odd");
            rig.pass(34.0);
            (first, rig.ask("odd"), rig.events(ANN), rig.events(BOB), rig.room.dump())
        };
        assert_eq!(play(&mut live), play(&mut copy));
        assert_eq!(keys(live.after_crash().room.header()), [ResumeKey::of("u.1")]);
    });
}

#[test]
fn the_dump_owes_nothing_to_the_order_of_a_table() {
    let script = r#"
        function cmd_fill(room, user, backwards)
            room.state = { set = {} }
            for step = 1, 50 do
                local n = if backwards then 51 - step else step
                room.state[`k{n}`] = { n }
                room.state.set[room.state[`k{n}`]] = true
                room.state.set[{ n = n }] = n
            end
        end"#;
    on_script_stack(|| {
        let mut rig = Rig::with_ann(HALL, LUA, script);
        let dumps = [false, true].map(|backwards| (rig.call(ANN, "fill", backwards.into()), rig.room.dump()));
        assert_eq!(dumps[0], dumps[1]);
        assert!(dumps[0].1.contains("\nstate.k7[0] = 7\n"), "{}", dumps[0].1);
    });
}

#[test]
fn math_random_keeps_its_ways() {
    let script = r#"
        function cmd_run()
            local seen = {}
            for _ = 1, 200 do seen[math.random(3)], seen[math.random(4.5, 5.5)] = true, true end
            local refused = pcall(math.random, 0)
            math.randomseed(1)
            local first = math.random(1e6)
            math.randomseed(1)
            return { seen, refused, first == math.random(1e6) }
        end"#;
    on_script_stack(|| {
        let given = Rig::with_ann(HALL, LUA, script).ask("run");
        assert_eq!(given, json!([[true, true, true, true, true], false, true]));
    });
}
