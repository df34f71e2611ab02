//! A recorded room runs again to the same state, whatever has happened to it.

mod behaviours;
mod control;
mod findings;
mod format;
mod live;
mod navigation;
mod rewinds;

use std::sync::atomic::Ordering;
use std::time::Duration;

use innkeep_core::protocol::{LeaveReason, RoomRequest};
use innkeep_core::replay::{Ending, Replayed, Stop, Stopped, Wishes};
use innkeep_core::room::{Input, Intervention, Ticket, VarEdit};
use innkeep_core::value::{Change, Value};
use serde_json::{Value as Json, json};

use crate::harness::{in_both, on_script_stack, path};
use live::{ANN, BOB, KEY, Live, files, run};

const ON: &str = "record = true\n";
/// It takes in all that a script can learn from outside.
const LUA: &str = "
    local calls = 0
    local function note(room, what) table.insert(room.state.notes, what) end
    function on_create(room)
        room.state.notes, room.vars.x, room.vars.speed = {}, 0, 1
        room:every(0.3, 'chime')
    end
    function on_reload(room) note(room, 'reload') end
    function on_restore(room, crashed) note(room, crashed) end
    function on_join(room, user) room:add_entity('pawn', { x = room:random(1, 1000) }, { owner = user }) end
    function on_drop(room, user) note(room, 'drop') end
    function on_resume(room, user) note(room, 'resume') end
    function on_leave(room, user, reason) note(room, reason) end
    function on_post(room, name, data) note(room, data) end
    function on_tick(room, dt) room.vars.x += room.vars.speed * 2 end
    function chime(room) room:broadcast('chime', { at = room:now() }) end
    function cmd_roll(room, user)
        calls += 1
        user.secret.roll = math.random(1, 1000000) + room:random(1, 6) + asset('rules.json').bonus
        note(room, { calls, user.secret.roll, os.time(), user.ping })
        return 'rolled'
    end
    function cmd_bank(room, user)
        store.increment('gold', user.name, 5)
        note(room, { store.get('gold', 'house') or 0, store.list('gold') })
    end
    function cmd_shunned(room) note(room, 'not shunned') end
    function cmd_spin(room) while true do room.vars.x += 1 end end
    function cmd_hog(room) local all = {} while true do room.vars.x += 1 table.insert(all, buffer.create(1e6)) end end
    function cmd_carry(room, user, args) note(room, #args.load) end";
const RHAI: &str = r#"
    fn note(room, what) { room.state.notes.push(what); }
    fn on_create(room) {
        room.state.notes = []; room.vars.x = 0; room.vars.speed = 1;
        room.every(0.3, "chime");
    }
    fn on_reload(room) { note(room, "reload"); }
    fn on_restore(room, crashed) { note(room, crashed); }
    fn on_join(room, user) { room.add_entity("pawn", #{ x: room.random(1, 1000) }, #{ owner: user }); }
    fn on_drop(room, user) { note(room, "drop"); }
    fn on_resume(room, user) { note(room, "resume"); }
    fn on_leave(room, user, reason) { note(room, reason); }
    fn on_post(room, name, data) { note(room, data); }
    fn on_tick(room, dt) { room.vars.x += room.vars.speed * 2; }
    fn chime(room) { room.broadcast("chime", #{ at: room.now() }); }
    fn cmd_roll(room, user) {
        user.secret.roll = room.random(1, 1000000) + asset("rules.json").bonus;
        note(room, [0, user.secret.roll, os::time(), user.ping]);
        "rolled"
    }
    fn cmd_bank(room, user) {
        store::increment("gold", user.name, 5);
        note(room, [store::get("gold", "house") ?? 0, store::list("gold")]);
    }
    fn cmd_shunned(room) { note(room, "not shunned"); }
    fn cmd_spin(room) { loop { room.vars.x += 1; } }
    fn cmd_hog(room) { let all = []; loop { room.vars.x += 1; all.push(blob(1000000)); } }
    fn cmd_carry(room, user, args) { note(room, args.load.len()); }"#;

fn play(live: &mut Live) {
    for (user, ms) in [(ANN, 31), (BOB, 140)] {
        live.tell(Input::Ping { user, ms });
        live.call(user, "roll", json!({}));
        live.pass(0.25);
        live.call(user, "bank", json!({}));
    }
}

fn notes(live: &Live) -> Vec<Json> {
    live.room.state()["state"]["notes"].as_array().unwrap().clone()
}

/// The newest file must bring a room to where the live one is now.
#[track_caller]
fn replays_alike(live: &Live) -> Replayed {
    let replayed = run(&live.cabinet.file(live.cabinet.count() - 1), Wishes::default()).unwrap();
    assert!(!matches!(replayed.stop, Stop::Parted(..)), "{:?}", replayed.stop);
    assert_eq!(replayed.state, Some(live.room.state()));
    assert!(replayed.counts.checksums > 0);
    replayed
}

fn stop_of(live: &Live, index: usize) -> Stop {
    run(&live.cabinet.file(index), Wishes::default()).unwrap().stop
}

#[test]
fn randomness_clocks_pings_and_the_store_come_out_the_same() {
    in_both([LUA], [RHAI], |main, [script]| {
        let mut live = Live::open(ON, &files(main, script));
        let mut other = live.database.store("test");
        other.set("gold", "house", &Value::Int(900)).and_then(|()| other.commit()).unwrap();
        play(&mut live);
        live.pass(3.0);
        play(&mut live);
        let notes = notes(&live);
        assert_eq!((&notes[2][3], &notes[3][0]), (&json!(140), &json!(900)), "{:?}", live.log);
        assert_ne!(notes[0][2], notes[4][2]);
        let counts = replays_alike(&live).counts;
        assert_eq!((counts.inputs, counts.ticks_and_timers), (14, 80 + 13));
        assert_eq!(live.log, [""; 0]);
    });
}

#[test]
fn so_do_sets_posts_drops_lag_and_what_an_operator_does() {
    in_both([LUA], [RHAI], |main, [script]| {
        let mut live = Live::open(ON, &files(main, script));
        let set = |value| RoomRequest::Set {
            vars: Value::Map([("hat".into(), value)].into()),
            room_vars: Value::Null,
        };
        let speed = VarEdit {
            user: None,
            path: path(json!(["speed"])),
            change: Change::Set(Value::Int(4)),
            expected: None,
        };
        for input in [
            Input::Request { user: ANN, id: None, request: set("red".into()) },
            Input::Request { user: ANN, id: None, request: set(Value::Null) },
            Input::Post { name: "news".into(), data: "post".into(), from: Value::Null },
            Input::Lagging(ANN),
            Input::Intervene(Ticket(1), Intervention::EditVar(speed).into()),
            Input::Intervene(Ticket(2), Intervention::Snippet("room.vars.x = -1000".into()).into()),
            Input::CaughtUp(ANN),
            Input::Drop(ANN),
            Input::Resume { user: ANN, fresh: true },
            Input::Drop(BOB),
        ] {
            live.tell(input);
            live.pass(0.1);
        }
        live.pass(2.0);
        assert_eq!(notes(&live), ["post", "drop", "resume", "drop", "timeout"]);
        assert!(replays_alike(&live).state.unwrap()["vars"]["x"].as_i64() < Some(0));
    });
}

#[test]
fn reloads_replay_even_those_that_fail_or_go_back_or_change_the_language() {
    on_script_stack(|| {
        let first = files("game/main.lua", LUA);
        let mut live = Live::open(ON, &first);
        let faster = (3..7)
            .map(|speed| files("game/main.lua", &LUA.replace("speed * 2", &format!("speed * {speed}"))));
        let failing = files("game/main.lua", &LUA.replace("note(room, 'reload')", "error('no')"));
        for next in faster.chain([failing, files("game/main.rhai", RHAI), first]) {
            live.update("record = true\ntick_rate = 10", &next);
            play(&mut live);
        }
        assert_eq!(notes(&live).iter().filter(|note| *note == "reload").count(), 6);
        assert_eq!((replays_alike(&live).counts.versions, live.cabinet.count()), (8, 1));
    });
}

#[test]
fn a_handler_that_is_cut_short_is_followed_by_a_snapshot_and_one_that_is_skipped_stays_so() {
    in_both([LUA], [RHAI], |main, [script]| {
        let mut live = Live::open("record = true\n[limits]\nscript_memory_mb = 8", &files(main, script));
        live.tell(Input::Lagging(BOB));
        for cmd in ["spin", "hog", "shunned"] {
            play(&mut live);
            live.call(ANN, cmd, json!({}));
        }
        live.is_shunning.store(true, Ordering::Relaxed);
        live.call(ANN, "shunned", json!({}));
        play(&mut live);
        for cause in ["ran out of time", "ran out of memory", "skipped"] {
            assert!(live.log.concat().contains(cause), "{:?}", live.log);
        }
        let words: Vec<Json> = notes(&live).into_iter().filter(Json::is_string).collect();
        assert_eq!(words, ["reload", "reload", "not shunned"]);
        assert_eq!(replays_alike(&live).counts.cut_short, 2);
    });
}

#[test]
fn recording_is_turned_on_and_off_in_a_running_room() {
    in_both([LUA], [RHAI], |main, [script]| {
        let (files, mut live) = (files(main, script), Live::open("", &files(main, script)));
        for count in 0..2 {
            play(&mut live);
            assert_eq!(live.cabinet.count(), count);
            live.update(ON, &files);
            play(&mut live);
            replays_alike(&live);
            live.update("", &files);
            assert_eq!(stop_of(&live, count), Stop::Ended(Ending::TurnedOff));
        }
    });
}

#[test]
fn past_its_size_a_recording_goes_on_in_a_file_that_replays_by_itself() {
    in_both([LUA], [RHAI], |main, [script]| {
        let mut live = Live::open("record = true\n[limits]\nrecording_mb = 1", &files(main, script));
        for _ in 0..9 {
            live.call(ANN, "carry", json!({ "load": "x".repeat(300_000) }));
            play(&mut live);
        }
        assert_eq!(live.cabinet.count(), 3);
        assert_eq!([0, 1].map(|index| stop_of(&live, index)), [Ending::Full; 2].map(Stop::Ended));
        assert!(replays_alike(&live).span[0] > Duration::from_secs(3));
    });
}

#[test]
fn a_room_that_comes_back_begins_a_file_and_no_file_has_a_resume_key() {
    in_both([LUA], [RHAI], |main, [script]| {
        let keys = "record = true\npersistent = true";
        let mut live = Live::open(keys, &files(main, script));
        for is_clean in [true, false] {
            play(&mut live);
            live.call(ANN, "spin", json!({}));
            if is_clean {
                live.tell(Input::Stop);
            }
            live.restore(keys, &files(main, &format!("{script}\n")));
            [ANN, BOB].into_iter().for_each(|user| live.tell(Input::Resume { user, fresh: false }));
            play(&mut live);
            assert!(notes(&live).contains(&json!(!is_clean)));
            replays_alike(&live);
        }
        assert_eq!(stop_of(&live, 0), Stop::Ended(Ending::ServerStopped));
        assert_eq!(live.room.header().members[0].key, KEY);
        assert!((0..3).all(|index| !live.cabinet.entries(index).windows(32).any(|bytes| bytes == KEY.0)));
    });
}

#[test]
fn a_replay_stops_at_a_time_and_shows_a_closed_room_as_it_last_was() {
    in_both([LUA], [RHAI], |main, [script]| {
        let mut live = Live::open(ON, &files(main, script));
        play(&mut live);
        let (until, then) = (Some(live.time), live.room.state());
        live.pass(1.0);
        live.tell(Input::Leave { user: BOB, reason: LeaveReason::Left });
        let last = live.room.state();
        live.tell(Input::Close);
        for (until, stop, state) in [(until, Stop::Until, then), (None, Stop::Ended(Ending::Closed), last)] {
            let replayed = run(&live.cabinet.file(0), Wishes { until, today: None }).unwrap();
            assert_eq!((replayed.stop, replayed.state), (stop, Some(state)));
        }
    });
}

#[test]
fn a_room_outlives_its_recording_and_begins_anew_if_the_file_only_had_to_make_room() {
    on_script_stack(|| {
        let mut live = Live::open(ON, &files("game/main.lua", LUA));
        live.call(ANN, "carry", json!({ "load": "x".repeat(10_000) }));
        *live.cabinet.trouble.lock().unwrap() = Some(Stopped::Deleted);
        play(&mut live);
        assert_eq!(live.cabinet.count(), 2);
        replays_alike(&live);

        *live.cabinet.trouble.lock().unwrap() = Some(Stopped::Deleted);
        let before = notes(&live).len();
        play(&mut live);
        assert_eq!((live.cabinet.count(), notes(&live).len()), (2, before + 4));
        assert_eq!(
            live.log,
            ["the room's recording has ended: there is no room for it within recordings_mb"]
        );
    });
}
