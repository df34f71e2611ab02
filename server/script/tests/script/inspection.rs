//! What an operator sees of a room: its data within bounds, its figures and its troubles.

use std::time::Duration;

use innkeep_core::extension::Slot;
use innkeep_core::room::{Interest, Now, Subject, Symptom, TroubleKind};
use innkeep_core::value::{Focus, Glimpse};
use serde_json::{Value as Json, json};

use crate::harness::{Game, HALL, in_both, on_script_stack, path, spelt};

fn glimpse(game: &mut Game, steps: Json, offset: usize) -> Option<Glimpse> {
    game.room_of("Ann").look(&Subject::Slot(Slot::State), Focus { path: &path(steps), offset, ..Focus::WIDE })
}

fn state(game: &mut Game, steps: Json) -> String {
    glimpse(game, steps, 0).as_ref().map_or("nothing".into(), spelt)
}

fn entries_in(glimpse: &Glimpse) -> usize {
    let Glimpse::Container { entries, .. } = glimpse else { return 0 };
    entries.iter().map(|(_, part)| 1 + entries_in(part)).sum()
}

fn everything() -> Interest {
    Interest { secrets: true, members: 0..10, kind: None }
}

#[test]
fn state_shows_what_no_client_could_be_sent() {
    let lua = "function on_join(room, user)
        room.state = { who = user, f = print, nan = 0/0, raw = buffer.create(500), none = list(), text = string.rep('é', 200) }
    end";
    let rhai = r#"fn on_join(room, user) {
        let text = ""; text.pad(200, 'é');
        room.state = #{ who: user, f: || 1, nan: 0.0/0.0, raw: blob(500), none: [], text: text };
    }"#;
    in_both([lua], [rhai], |main, [script]| {
        let mut game = Game::with_ann(HALL, &[(main, script)]);
        let expected = "{f: <a function>, nan: NaN, none: [], raw: <200 of 500 bytes>, \
                        text: <200 of 400 bytes of text>, who: <a user>}";
        assert_eq!(state(&mut game, json!([])), expected);
        assert_eq!(state(&mut game, json!(["text"])), format!("'{}'", "é".repeat(200)));
        for missing in [json!(["nope"]), json!(["none", 1]), json!(["text", "x"]), json!([["no such key"]])] {
            assert_eq!(state(&mut game, missing), "nothing");
        }
    });
}

#[test]
fn lua_tables_may_loop_be_shared_and_have_any_keys() {
    let script = "function on_join(room, user)
        local shared, trap = { 1 }, function() error('script code ran') end
        room.state = { a = shared, b = shared, mixed = { 'first', name = 'x' }, sparse = { [5] = 'five' },
            by = { [user] = { 'ace' }, [true] = 1, [0.5] = 2, ['\\255'] = 3 },
            trapped = setmetatable({}, { __index = trap, __len = trap, __iter = trap, __tostring = trap }) }
        room.state.me = room.state
        next = nil
    end";
    on_script_stack(|| {
        let mut game = Game::with_ann(HALL, &[("game.lua", script)]);
        let ann = format!("user {}", game.user("Ann"));
        let by = format!("{{[\"\u{fffd}\"… of 1 bytes]: 3, [0.5]: 2, [true]: 1, [{ann}]: ['ace']}}");
        let rest = "me: <cycle>, mixed: {[1]: 'first', name: 'x'}, sparse: {[5]: 'five'}, trapped: {}";
        assert_eq!(state(&mut game, json!([])), format!("{{a: [1], b: [1], by: {by}, {rest}}}"));
        assert_eq!(state(&mut game, json!(["me", "me", "by", [ann], 1])), "'ace'");
        assert_eq!(state(&mut game, json!(["sparse", 5])), "'five'");
        assert_eq!(state(&mut game, json!(["trapped", "x"])), "nothing");
    });
}

#[test]
fn a_vast_state_is_cut_and_all_of_it_can_be_reached() {
    let lua = "function on_join(room)
        local rows, names, deep = {}, {}, { bottom = true }
        for i = 1, 300 do rows[i] = table.create(300, i) names['n' .. i] = i end
        for i = 1, 30 do deep = { deep } end
        room.state = { rows = rows, names = names, deep = deep, zed = 1 }
    end";
    let rhai = "fn on_join(room) {
        let rows = []; let names = #{}; let deep = #{ bottom: true };
        for i in 1..=300 { let row = []; row.pad(300, i); rows.push(row); names[`n${i}`] = i; }
        for i in 0..30 { deep = [deep]; }
        room.state = #{ rows: rows, names: names, deep: deep, zed: 1 };
    }";
    in_both([lua], [rhai], |main, [script]| {
        let mut game = Game::with_ann(HALL, &[(main, script)]);
        let first = usize::from(main.ends_with("lua"));
        let whole = glimpse(&mut game, json!([]), 0).unwrap();
        assert!(entries_in(&whole) <= Focus::WIDE.entries && spelt(&whole).ends_with("…300], zed: 1}"));
        assert_eq!(state(&mut game, json!(["rows", 299 + first, 299 + first])), "300");
        assert_eq!(spelt(&glimpse(&mut game, json!(["rows", 6 + first]), 298).unwrap()), "[7, 7]");
        assert_eq!(spelt(&glimpse(&mut game, json!(["rows"]), usize::MAX).unwrap()), "[]");
        let down = [json!("deep")].into_iter().chain(std::iter::repeat_n(json!(first), 30));
        assert_eq!(state(&mut game, down.collect()), "{bottom: true}");

        let pages = [0, 100, 200].map(|offset| spelt(&glimpse(&mut game, json!(["names"]), offset).unwrap()));
        assert!(pages[1].contains('…') && !pages[2].contains('…'));
        assert!((1..=300).all(|i| pages.concat().matches(&format!("n{i}: ")).count() == 1));
    });
}

#[test]
fn a_table_shared_a_billion_ways_is_a_small_glimpse() {
    let script = "function on_join(room)
        for depth = 1, 40 do room.state = table.create(90, room.state) end
    end";
    on_script_stack(|| {
        let whole = glimpse(&mut Game::with_ann(HALL, &[("game.lua", script)]), json!([]), 0).unwrap();
        assert!((90..=Focus::WIDE.entries).contains(&entries_in(&whole)));
    });
}

#[test]
fn an_inspection_has_members_entities_and_timers_and_keeps_secrets_unless_asked() {
    let lua = "function on_join(room, user)
        user.secret.card, user.vars.score, user.team, room.state.deck = 7, 1, 'red', 52
        for i = 1, 100 do room:add_entity('bullet', { x = i, y = 0 }) end
        room:add_entity('boss', { hp = 9 })
        room:every(60, 'ring', 'ding') room:after(5, 'ring')
    end
    function ring() end";
    let rhai = r#"fn on_join(room, user) {
        user.secret.card = 7; user.vars.score = 1; user.team = "red"; room.state.deck = 52;
        for i in 1..=100 { room.add_entity("bullet", #{ x: i, y: 0 }); }
        room.add_entity("boss", #{ hp: 9 });
        room.every(60, "ring", "ding"); room.after(5, "ring");
    }
    fn ring() {}"#;
    in_both([lua], [rhai], |main, [script]| {
        let mut game = Game::with_ann(HALL, &[(main, script)]);
        let seen = game.room_of("Ann").inspect(Duration::from_secs(2), &everything());
        let ann = &seen.members[0];
        let glimpses = [&seen.state, &ann.secret, &Some(ann.vars.clone()), &seen.timers[1].data];
        assert_eq!(
            glimpses.map(|part| spelt(part.as_ref().unwrap())),
            ["{deck: 52}", "{card: 7}", "{score: 1}", "'ding'"]
        );
        assert_eq!((seen.language, ann.team.as_str()), (main.rsplit('.').next(), Some("red")));
        assert_eq!(seen.entity_kinds, [("boss".into(), 1), ("bullet".into(), 100)]);
        assert_eq!((seen.entities.len(), spelt(&seen.entities[19].fields)), (20, "{hp: 9}".into()));
        let timers =
            seen.timers.iter().map(|timer| (timer.due_in.as_secs(), timer.period.map(|time| time.as_secs())));
        assert_eq!(timers.collect::<Vec<_>>(), [(3, None), (58, Some(60))]);
        assert!(seen.memory_bytes.is_some_and(|bytes| bytes > 0));

        let seen = game.room_of("Ann").inspect(Duration::ZERO, &Interest { secrets: false, ..everything() });
        assert_eq!([&seen.state, &seen.members[0].secret, &seen.timers[1].data], [&None; 3]);
    });
}

/// Each trouble as its kind and line.
fn symptoms(game: &mut Game) -> Vec<String> {
    let symptoms = std::iter::from_fn(|| game.room_of("Ann").poll_symptom()).map(|symptom| match symptom {
        Symptom::Trouble(trouble) => format!("{:?} {}", trouble.kind, trouble.place.unwrap().1),
        other => format!("{other:?}"),
    });
    symptoms.collect()
}

#[test]
fn handlers_are_counted_and_their_troubles_told_until_new_code_takes_over() {
    let lua = "function cmd_no() fail('no') end
        function cmd_trip() error('tripped') end
        function cmd_spin() while true do end end\n";
    let rhai = "fn cmd_no() { fail(\"no\"); }
        fn cmd_trip() { throw 1; }
        fn cmd_spin() { let n = 0; loop { n += 1; } }\n";
    let broken = ["function on_reload() error('no') end", "fn on_reload() { throw 1; }"];
    in_both([lua, broken[0]], [rhai, broken[1]], |main, [script, broken]| {
        let mut game = Game::with_ann(HALL, &[(main, script)]);
        ["no", "no", "trip", "spin"].into_iter().for_each(|cmd| drop(game.ask(cmd)));
        let handlers = game.room_of("Ann").inspect(Duration::ZERO, &everything()).handlers;
        let figures = handlers.iter().map(|(_, of)| (of.calls, of.time.as_millis(), of.errors, of.overruns));
        assert_eq!(figures.collect::<Vec<_>>(), [(2, 2, 0, 0), (1, 1, 1, 0), (1, 1, 0, 1)]);
        assert_eq!([(); 2].map(|()| game.room_of("Ann").take_tally().calls), [4, 0]);
        assert_eq!(symptoms(&mut game), ["ScriptError 2", "Overrun 3"]);

        game.edit(main, &format!("{script}{broken}")).unwrap();
        game.edit(main, script).unwrap();
        game.touch();
        assert_eq!(symptoms(&mut game), ["ReloadFailed 4", "ReloadWithdrawn", "FreshStart"]);
        assert!(game.room_of("Ann").inspect(Duration::ZERO, &everything()).handlers.is_empty());
    });
}

#[test]
fn a_room_falls_behind_only_once_it_gives_up_game_time() {
    on_script_stack(|| {
        let mut game = Game::with_ann(HALL, &[("game.lua", "function on_tick() end")]);
        let room = game.room_of("Ann");
        let mut tick_late = |ms| {
            let now = Now { room: room.next_wake().unwrap() + Duration::from_millis(ms), ..Now::default() };
            assert!(room.advance(now));
            room.poll_symptom()
        };
        assert_eq!(tick_late(200), None);
        assert!(
            matches!(tick_late(1000), Some(Symptom::Trouble(trouble)) if trouble.kind == TroubleKind::FallingBehind)
        );
    });
}
