//! When a persistent room commits, what it writes, and that a kill never parts it from the store.

use std::time::Duration;

use innkeep_core::id::UserId;
use innkeep_core::protocol::RoomRequest;
use innkeep_core::room::{Input, Intervention, Ticket};
use innkeep_core::snapshot::{Header, Occasion};
use innkeep_core::store::Commit;
use innkeep_core::value::Value;

use super::LUA;
use crate::harness::rig::{ANN, BOB, Image, PERSISTENT, Rig, ZONE, setup};
use crate::harness::{HALL, in_both, on_script_stack};

/// Whatever the bank has lent is in the pot, in a stack, in a timer, in a var that a client has set,
/// or owed by someone who is about to be kicked.
const CHIPS_LUA: &str = r#"
    function lend(n) store.increment("bank", "lent", n) return n end
    function on_create(room) room.state.pot = lend(1) end
    function on_reload(room) room.state.pot += lend(2) end
    function on_join(room, user) user.vars.stack = lend(10) room:after(1, "repay", lend(100)) end
    function repay(room, n) lend(-n) end
    function on_set(room, user, change) lend(change.vars.extra) end
    function on_leave(room, user, reason)
        lend(-user.vars.stack - (user.vars.extra or 0) - (if reason == "kicked" then 1000 else 0))
    end
    function cmd_kick(room) lend(1000) room:user("u.2"):kick() end
    function cmd_bad(room) lend(5) fail("no") end
    function cmd_bet(room, user) user.vars.stack -= 1 room.state.pot += 1 end
    function cmd_close(room) lend(-1) room.state.pot -= 1 room:close() end
    function on_close(room) lend(-room.state.pot) end"#;
const CHIPS_RHAI: &str = r#"
    fn lend(n) { store::increment("bank", "lent", n); n }
    fn on_create(room) { room.state.pot = lend(1); }
    fn on_reload(room) { room.state.pot += lend(2); }
    fn on_join(room, user) { user.vars.stack = lend(10); room.after(1, "repay", lend(100)); }
    fn repay(room, n) { lend(-n); }
    fn on_set(room, user, change) { lend(change.vars.extra); }
    fn on_leave(room, user, reason) {
        lend(-user.vars.stack - (user.vars.extra ?? 0) - if reason == "kicked" { 1000 } else { 0 });
    }
    fn cmd_kick(room) { lend(1000); room.user("u.2").kick(); }
    fn cmd_bad(room) { lend(5); fail("no"); }
    fn cmd_bet(room, user) { user.vars.stack -= 1; room.state.pot += 1; }
    fn cmd_close(room) { lend(-1); room.state.pot -= 1; room.close(); }
    fn on_close(room) { lend(-room.state.pot); }"#;

/// Brings the room back, lets it run out and closes it.
fn lent_in_the_end(mut image: Image, rig: &Rig) -> Value {
    if !image.parts.is_empty() {
        let mut back = Rig::restore(image, rig.setup.clone(), Duration::ZERO).unwrap();
        back.pass(2.0);
        back.tell(Input::Close);
        image = back.image();
    }
    assert!(image.parts.is_empty());
    image.values["lent"].clone()
}

#[test]
fn after_a_kill_at_any_commit_the_chips_add_up() {
    in_both([CHIPS_LUA], [CHIPS_RHAI], |path, [script]| {
        let mut rig = Rig::with_ann(PERSISTENT, path, script);
        (2..=5).for_each(|user| rig.join(UserId(user)));
        let set = RoomRequest::Set { vars: Value::map([("extra", Value::Int(7))]), room_vars: Value::Null };
        rig.tell(Input::Request { user: ANN, id: None, request: set });
        ["bet", "bad", "kick", "bet"].into_iter().for_each(|cmd| drop(rig.ask(cmd)));
        rig.leave(UserId(3));
        rig.tell(Input::Intervene(
            Ticket(1),
            Intervention::Snippet("room.state.pot += lend(3)".into()).into(),
        ));
        rig.tell(Input::Drop(UserId(4)));
        rig.pass(30.0);
        rig.update(setup(PERSISTENT, path, &format!("{script}\n")));
        rig.ask("close");
        assert!(rig.room.is_closed() && rig.commits() > 20, "{}", rig.commits());

        let history = rig.disk.lock().history.clone();
        for (commit, image) in history.into_iter().enumerate() {
            assert_eq!(lent_in_the_end(image, &rig), Value::Int(0), "after commit {commit}");
        }
    });
}

#[test]
fn a_room_whose_writes_were_lost_is_never_saved_again() {
    in_both([CHIPS_LUA], [CHIPS_RHAI], |path, [script]| {
        let mut rig = Rig::with_ann(PERSISTENT, path, script);
        rig.disk.lock().is_failing = true;
        rig.join(BOB);
        assert!(rig.reports()[0].contains("store_failed"));
        rig.disk.lock().is_failing = false;
        let commits = rig.commits();
        assert_eq!(rig.ask("kick"), "script_error");
        assert_eq!(rig.ask("close"), "store_failed");
        rig.pass(10.0);
        rig.tell(Input::Stop);
        assert_eq!((rig.reports(), rig.commits()), (vec!["Stopped { saved: false }".to_owned()], commits));
        assert_eq!(lent_in_the_end(rig.image(), &rig), Value::Int(0));
    });
}

const COUNTER_LUA: &str = r#"
    function on_tick(room) end
    function cmd_count(room) room.state.n = (room.state.n or 0) + 1 end
    function cmd_team(room, user) user.team = "red" end
    function cmd_read(room) return store.get("a", "b") end
    function cmd_save(room) room:save() end"#;
const COUNTER_RHAI: &str = r#"
    fn on_tick(room) {}
    fn cmd_count(room) { room.state.n = (room.state.n ?? 0) + 1; }
    fn cmd_team(room, user) { user.team = "red"; }
    fn cmd_read(room) { store::get("a", "b") }
    fn cmd_save(room) { room.save(); }"#;

#[test]
fn a_change_is_saved_within_four_seconds_and_no_change_never() {
    in_both([COUNTER_LUA], [COUNTER_RHAI], |path, [script]| {
        let mut rig = Rig::with_ann(PERSISTENT, path, script);
        assert_eq!(rig.commits(), 1, "at creation");
        rig.pass(4.0);
        rig.ask("read");
        rig.tell(Input::Ping { user: ANN, ms: 40 });
        rig.pass(21.0);
        assert_eq!(rig.commits(), 2, "for the join");

        for cmd in ["count", "team"] {
            rig.ask(cmd);
            rig.pass(4.0);
            let mut back = rig.after_crash();
            back.resume(ANN, true);
            assert_eq!(back.room.dump(), rig.room.dump());
        }
        assert_eq!(rig.waits_for, Commit(1), "nobody waits for those");
        rig.ask("save");
        assert_eq!(rig.waits_for, Commit(5));
    });
}

#[test]
fn a_save_that_fails_is_refused_and_made_up_for() {
    in_both([COUNTER_LUA], [COUNTER_RHAI], |path, [script]| {
        let mut rig = Rig::with_ann(PERSISTENT, path, script);
        rig.ask("count");
        rig.disk.lock().is_failing = true;
        assert_eq!(rig.ask("save"), "store_failed");
        rig.pass(5.0);
        assert!(rig.log().iter().any(|line| line.contains("could not be saved")));
        rig.disk.lock().is_failing = false;
        rig.pass(4.0);
        let back = rig.after_crash();
        assert!(back.room.has_member(ANN) && back.room.state()["state"]["n"] == 1);
    });
}

#[test]
fn persistence_follows_the_zone_file() {
    in_both([COUNTER_LUA], [COUNTER_RHAI], |path, [script]| {
        let mut rig = Rig::with_ann(HALL, path, script);
        rig.ask("count");
        rig.ask("save");
        rig.pass(5.0);
        assert_eq!(rig.commits(), 0);
        for count in [1, 2] {
            rig.update(setup(PERSISTENT, path, script));
            assert_eq!(rig.after_crash().room.state()["state"]["n"], count);
            rig.update(setup(HALL, path, script));
            assert!(rig.image().parts.is_empty());
            rig.ask("count");
        }
    });
}

#[test]
fn a_seat_with_an_exclusive_label_is_given_up_on_disk_at_once() {
    on_script_stack(|| {
        let mut rig = Rig::with_ann(&format!("{PERSISTENT}exclusive = 'match'"), LUA, COUNTER_LUA);
        rig.ask("save");
        rig.leave(ANN);
        assert_eq!(Header::read(&rig.image().parts).unwrap().members, []);
    });
}

#[test]
fn a_closed_zone_and_an_abandoned_room_stay_on_disk() {
    on_script_stack(|| {
        let mut zone = Rig::with_ann(ZONE, LUA, COUNTER_LUA);
        zone.ask("count");
        zone.tell(Input::Close);
        assert_eq!(Header::read(&zone.image().parts).unwrap().occasion, Occasion::Asleep);
        let back = zone.after_crash();
        assert!(!back.room.is_closed() && back.room.state()["state"]["n"] == 1);

        let mut rig = Rig::with_ann(PERSISTENT, LUA, COUNTER_LUA);
        rig.ask("save");
        rig.room.abandon();
        assert!(rig.after_crash().room.has_member(ANN));
    });
}

fn bytes_written(rig: &Rig) -> usize {
    rig.disk.lock().last_save.parts.values().flatten().map(Vec::len).sum()
}

#[test]
fn a_small_change_to_a_large_room_writes_little() {
    let lua = r#"
        function cmd_fill(room)
            room.state.log, room.state.zeros = {}, buffer.create(200000)
            for n = 1, 8000 do table.insert(room.state.log, { text = `line number {n} of the log`, n = n }) end
            room.state.first = room.state.log[1]
            for n = 1, 2000 do room:add_entity("tree", { x = n, y = n }) room:after(100 + n, "cmd_fill") end
        end
        function cmd_change(room)
            table.insert(room.state.log, 1, { text = "new" })
            room.state.new = room.state.log[1]
            room:entity("e.1000").x += 1
            room:cancel(5)
            for n = 64, 127 do room:remove_entity(room:entity(`e.{n}`)) end
        end
        function cmd_empty(room) room.state = {} end
        function cmd_save(room) room:save() end"#;
    let rhai = r#"
        fn cmd_fill(room) {
            room.state = #{ log: [], zeros: blob(200000) };
            for n in 0..8000 { room.state.log.push(#{ text: `line number ${n} of the log`, n: n }); }
            for n in 0..2000 { room.add_entity("tree", #{ x: n, y: n }); room.after(100 + n, "cmd_fill"); }
        }
        fn cmd_change(room) {
            room.state.log.insert(0, #{ text: "new" });
            let tree = room.entity("e.1000");
            tree.x += 1;
            room.cancel(5);
            for n in 64..128 { room.remove_entity(room.entity(`e.${n}`)); }
        }
        fn cmd_empty(room) { room.state = #{}; }
        fn cmd_save(room) { room.save(); }"#;
    in_both([lua], [rhai], |path, [script]| {
        let mut rig = Rig::with_ann(&format!("limits.handler_ms = 1000\n{PERSISTENT}"), path, script);
        assert_eq!([rig.ask("fill"), rig.ask("save")].map(|reply| reply.is_string()), [false; 2]);
        assert!(bytes_written(&rig) > 500_000);
        rig.ask("change");
        rig.ask("save");
        assert!(bytes_written(&rig) < 100_000, "{}", bytes_written(&rig));
        let names: Vec<_> = rig
            .disk
            .lock()
            .last_save
            .parts
            .keys()
            .filter(|name| !name.starts_with("heap"))
            .cloned()
            .collect();
        assert_eq!(names, ["e.1", "e.15", "h", "t.0"]);

        let mut back = rig.after_crash();
        back.resume(ANN, true);
        assert_eq!(back.room.checksum(), rig.room.checksum());
        back.ask("empty");
        back.ask("save");
        assert!(back.image().parts.keys().all(|name| !name.contains('/')), "no chunk is left over");
    });
}

#[test]
fn a_login_that_writes_to_the_store_saves_no_other_login() {
    let lua = r#"
        function on_login(zone, user)
            user.profile.number = store.increment("count", "logins")
            zone.state.first = zone.state.first or user.profile
        end
        function cmd_run(zone) zone.state.first.number = -1 end"#;
    let rhai = r#"
        fn on_login(zone, user) { user.profile.number = store::increment("count", "logins"); }
        fn cmd_run(zone, user) { user.profile.number = -1; }"#;
    in_both([lua], [rhai], |path, [script]| {
        let mut rig = Rig::with_ann(ZONE, path, script);
        (2..=200).for_each(|user| rig.join(UserId(user)));
        assert_eq!(rig.disk.lock().last_save.parts.keys().collect::<Vec<_>>(), ["h", "hu.200"]);
        assert!(rig.image().parts["heap"].len() < 100);

        let mut back = rig.after_crash();
        back.resume(ANN, true);
        back.ask("run");
        let members = back.room.header().members;
        assert_eq!(
            [0, 199].map(|index| members[index].profile.get("number").as_i64()),
            [Some(-1), Some(200)]
        );
    });
}
