//! What a replay says of another script, of one that is not repeatable, and of a bad file.

use innkeep_core::replay::{Difference, Files, Finding, Point};

use super::*;

fn under(live: &Live, today: &Files) -> Stop {
    run(&live.cabinet.file(0), Wishes { until: None, today: Some(&|_| Ok(today.clone())) }).unwrap().stop
}

fn parted(stop: Stop) -> (Point, Finding) {
    let Stop::Parted(point, finding) = stop else { panic!("it ran to {stop:?}") };
    (point, finding)
}

#[test]
fn todays_script_is_compared_in_its_state_its_messages_its_replies_and_its_store_calls() {
    in_both([LUA], [RHAI], |main, [script]| {
        let mut live = Live::open(ON, &files(main, script));
        play(&mut live);
        live.update(ON, &files(main, &format!("{script}\n")));
        live.call(ANN, "spin", json!({}));
        play(&mut live);
        assert_eq!(under(&live, &files(main, &format!("\n{script}"))), Stop::CutOff);

        let (roll, bank) =
            (r#"u.1 calls "roll" with {} (cmd_roll)"#, r#"u.1 calls "bank" with {} (cmd_bank)"#);
        let (tick, timer) = ("the room ticks (on_tick)", "a timer is due (chime)");
        for (old, new, ms, step, [place, recorded, today]) in [
            ("speed * 2", "speed * 3", 50, tick, ["vars.x", "2", "3"]),
            ("name, 5", "name, 6", 254, bank, ["the call of store.set, at value", "5", "6"]),
            ("rolled", "thrown", 3, roll, ["the reply to u.1, at ok", "\"rolled\"", "\"thrown\""]),
            ("room:now()", "7", 300, timer, ["the message to u.1, at data.at", "0.3", "7"]),
        ] {
            let old = if main.ends_with("rhai") { old.replace(':', ".") } else { old.into() };
            let (point, finding) = parted(under(&live, &files(main, &script.replace(&old, new))));
            let (place, recorded, today) = (place.into(), Some(recorded.into()), Some(today.into()));
            assert_eq!(finding, Finding::Today(Difference { place, recorded, today }));
            assert_eq!((point.now.as_millis(), &*point.step), (ms, step));
        }
    });
}

#[test]
fn a_script_that_today_loops_or_breaks_is_stopped_and_named() {
    in_both(
        [LUA, "return 'rolled'", "while true do end"],
        [RHAI, "\"rolled\"", "loop {}"],
        |main, [script, end, spin]| {
            let mut live = Live::open(ON, &files(main, script));
            play(&mut live);
            let (_, finding) = parted(under(&live, &files(main, &script.replace(end, spin))));
            assert_eq!(finding, Finding::Overrun { is_today: true });
            let (point, _) = parted(under(&live, &files(main, &script.replace("rules.json", "gone.json"))));
            assert!(point.errors[0].contains("there is no data file"), "{point:?}");
        },
    );
}

#[test]
fn iterating_a_table_that_is_keyed_by_tables_fails_a_checksum_at_that_input() {
    let script = "
        function on_create(room)
            room.state.seats = {}
            for seat = 1, 200 do room.state.seats[{ seat }] = seat end
        end
        local function order(room)
            local order = {}
            for _, seat in room.state.seats do table.insert(order, seat) end
            return order
        end
        function cmd_count(room) room.vars.count = #order(room) end
        function cmd_keep(room) room.state.order = order(room) end
        function cmd_tell(room) return order(room) end";
    on_script_stack(|| {
        for (cmd, expected) in [("keep", Finding::OtherState), ("tell", Finding::OtherEffects)] {
            // The live VM is still there, so the replay's tables cannot have the same addresses.
            let mut live = Live::open(ON, &files("game/main.lua", script));
            live.call(ANN, "count", json!({}));
            replays_alike(&live);
            let time = live.time;
            live.call(ANN, cmd, json!({}));
            let (point, finding) = parted(stop_of(&live, 0));
            assert_eq!((point.now, finding), (time, expected));
            assert!(point.step.contains(cmd), "{point:?}");
        }
    });
}

#[test]
fn a_file_that_is_cut_off_runs_as_far_as_it_goes_and_a_damaged_or_newer_one_is_refused() {
    on_script_stack(|| {
        let mut live = Live::open(ON, &files("game/main.lua", LUA));
        play(&mut live);
        live.tell(Input::Close);
        let file = live.cabinet.file(0);
        let outcome = |bytes: &[u8]| run(bytes, Wishes::default()).map_err(|error| error.to_string());

        let cuts = (0..file.len()).step_by(37).map(|length| outcome(&file[..length]));
        let reached: Vec<Replayed> = cuts.skip_while(Result::is_err).map(Result::unwrap).collect();
        assert!(reached.iter().all(|replayed| replayed.stop == Stop::CutOff));
        assert!(reached.is_sorted_by_key(|replayed| replayed.span[1]));
        assert!(reached[0].span[1] < reached[reached.len() - 1].span[1]);

        for index in (16..file.len()).step_by(23) {
            let mut damaged = file.clone();
            damaged[index] ^= 0x10;
            assert!(outcome(&damaged).unwrap_err().starts_with("this recording is damaged"), "{index}");
        }
        let newer = [&file[..12], &[2], &file[13..]].concat();
        assert!(outcome(&newer).unwrap_err().starts_with("this recording has format 2"));
        assert_eq!(outcome(b"-- a script, not a recording").unwrap_err(), "this is not an Innkeep recording");
    });
}
