//! Members who lose their connection, and come back or do not.

use innkeep_core::protocol::RoomRequest;
use innkeep_core::room::Input;
use innkeep_core::value::Value;
use serde_json::json;

use crate::harness::rig::{ANN, BOB, PERSISTENT, Rig, ZONE, setup};
use crate::harness::{HALL, in_both};

const LUA: &str = r#"
    function on_drop(room, user) room:broadcast(`drop {user.connected}`) end
    function on_resume(room, user) room:broadcast(`resume {user.connected}`) end
    function on_leave(room, user, reason) room:broadcast(`{reason} {user.connected}`) end
    function on_logout(zone) zone:broadcast("logout") end
    function cmd_step(room)
        local n = (room.vars.n or 0) + 1
        room.vars = { n = n, [`at{n}`] = true }
        for _, user in room:users() do user.secret = { [`card{n}`] = user.id } end
        room:broadcast(`step {n}`)
    end"#;
const RHAI: &str = r#"
    fn on_drop(room, user) { room.broadcast(`drop ${user.connected}`); }
    fn on_resume(room, user) { room.broadcast(`resume ${user.connected}`); }
    fn on_leave(room, user, reason) { room.broadcast(`${reason} ${user.connected}`); }
    fn on_logout(zone) { zone.broadcast("logout"); }
    fn cmd_step(room) {
        let n = (room.vars.n ?? 0) + 1;
        room.vars = #{ n: n };
        room.vars[`at${n}`] = true;
        for user in room.users() { user.secret = #{}; user.secret[`card${n}`] = user.id; }
        room.broadcast(`step ${n}`);
    }"#;

/// With Ann and Bob seated. The test also gets a way to change the zone file.
fn with_two(zone: &str, test: impl Fn(Rig, &dyn Fn(&mut Rig, &str)) + Sync) {
    in_both([LUA], [RHAI], |path, [script]| {
        let mut rig = Rig::with_ann(zone, path, script);
        rig.join(BOB);
        rig.events(ANN);
        rig.events(BOB);
        rig.reports();
        test(rig, &|rig, zone| rig.update(setup(zone, path, script)));
    });
}

fn messages(events: Vec<String>) -> Vec<String> {
    events.into_iter().filter(|event| event != "patch").collect()
}

#[test]
fn a_dropped_member_gets_every_message_and_merged_patches() {
    with_two(HALL, |mut rig, _| {
        rig.tell(Input::Drop(BOB));
        rig.tell(Input::Drop(BOB));
        rig.tell(Input::CaughtUp(BOB));
        (0..3).for_each(|_| drop(rig.ask("step")));
        rig.pass(29.9);
        rig.resume(BOB, false);
        assert_eq!(rig.events(BOB), ["drop false", "step 1", "step 2", "step 3", "patch", "resume true"]);
        rig.pass(100.0);
        rig.ask("step");
        assert_eq!(rig.events(BOB), ["patch", "step 4"]);
        rig.check_view(BOB);
    });
}

#[test]
fn at_the_deadline_they_leave_and_are_told() {
    with_two(HALL, |mut rig, _| {
        rig.tell(Input::Drop(BOB));
        rig.pass(29.99);
        assert!(rig.room.has_member(BOB));
        rig.pass(0.01);
        assert_eq!(rig.events(BOB), ["drop false", "left timeout"]);
        assert_eq!(messages(rig.events(ANN)), ["drop false", "timeout false"]);
        assert_eq!(rig.reports(), ["Left(UserId(2))"]);
        rig.resume(BOB, true);
        assert_eq!((rig.events(BOB).len(), rig.room.next_wake()), (0, None));
    });
}

#[test]
fn the_room_s_own_time_counts_as_it_is_now_and_zero_means_no_drop() {
    with_two(&format!("resume_seconds = 5\n{HALL}resume_seconds = 60"), |mut rig, configure| {
        rig.tell(Input::Drop(BOB));
        rig.pass(10.0);
        assert!(rig.room.has_member(BOB));
        configure(&mut rig, &format!("resume_seconds = 5\n{HALL}"));
        assert!(!rig.room.has_member(BOB));

        configure(&mut rig, &format!("resume_seconds = 0\n{HALL}"));
        rig.join(BOB);
        rig.events(ANN);
        rig.tell(Input::Drop(BOB));
        assert_eq!(messages(rig.events(ANN)), ["timeout false"]);
    });
}

#[test]
fn a_fresh_resume_starts_with_joined_and_nothing_from_before() {
    with_two(&format!("{HALL}flush_ms = 1000"), |mut rig, _| {
        for input in [Input::Flush, Input::Drop(BOB)] {
            let request = RoomRequest::Call { cmd: "step".into(), args: Value::empty_map() };
            rig.room.handle(rig.now(), Input::Request { user: BOB, id: Some(5), request });
            rig.room.handle(rig.now(), input);
        }
        rig.resume(BOB, true);
        assert_eq!(rig.events(BOB), ["joined", "resume true"]);
        rig.check_view(BOB);
        rig.check_view(ANN);

        // A takeover, in which nobody had seen a drop.
        rig.resume(BOB, true);
        assert_eq!(rig.events(BOB), ["joined"]);
    });
}

#[test]
fn the_zone_reports_a_login_whose_time_is_up_and_keeps_it() {
    with_two(ZONE, |mut rig, _| {
        rig.tell(Input::Drop(BOB));
        rig.pass(100.0);
        assert_eq!(rig.reports(), ["Expired(UserId(2))"]);
        let mut rig = rig.restarted();
        assert_eq!(rig.reports(), ["Expired(UserId(2))"]);
        rig.events(BOB);
        rig.resume(BOB, true);
        assert_eq!(rig.events(BOB), ["resume true"]);
    });
}

#[test]
fn views_and_deadlines_go_on_after_a_clean_stop() {
    with_two(HALL, |mut rig, _| {
        let cat = innkeep_core::id::UserId(3);
        rig.join(cat);
        rig.tell(Input::Drop(BOB));
        rig.tell(Input::Lagging(cat));
        (0..3).for_each(|_| drop(rig.ask("step")));
        rig.pass(20.0);

        let mut rig = rig.restarted().restarted();
        rig.resume(ANN, false);
        rig.ask("step");
        rig.resume(cat, false);
        [ANN, cat].into_iter().for_each(|user| rig.check_view(user));
        rig.pass(9.99);
        assert!(rig.room.has_member(BOB));
        rig.pass(0.01);
        assert!(!rig.room.has_member(BOB));
    });
}

#[test]
fn after_a_crash_a_member_is_sent_nothing_until_a_whole_view() {
    with_two(PERSISTENT, |mut rig, _| {
        rig.ask("step");
        rig.pass(4.0);
        let mut rig = rig.after_crash();
        rig.resume(ANN, false);
        rig.ask("step");
        assert_eq!(rig.events(ANN), ["joined", "resume true", "patch", "step 2"]);
        assert_eq!(json!(rig.views[&ANN].get("vars")), json!({"n": 2, "at2": true}));
        rig.pass(30.0);
        assert_eq!(rig.events(BOB), ["left timeout"]);
    });
}
