//! What a driver is told, and what it can do in the middle of a step.

use innkeep_behaviour::{Call, Driver, Event, Instance, Stop};

use crate::npc::{Npc, events_of, machine};

const DOOR: &str = "shut initial machine=lock \n open \n shut -> open events=push
    behaviour lock \n locked initial";

#[test]
fn each_transition_is_reported_with_its_cause() {
    let text = "a initial \n b \n c \n d \n e machine=inner \n f priority=1
        a -> b events=x,y \n b -> c after_ms=0 \n c -> d guard=yes \n d -> e \n e -> f stackable=x
        behaviour inner \n i initial \n i -> i events=y";
    let mut npc = Npc::start(text, "+a");
    npc.script.truths.push("yes");
    for fired in ["y", "", "", "", "x", "", "y"] {
        npc.try_step(fired).unwrap();
    }
    let expected = [
        "main: a>b Some(0) on y",
        "main: b>c Some(1) Timeout",
        "main: c>d Some(2) Guard",
        "main: d>e Some(3) Always",
        "main: e>f Some(4) for x",
        "main: f>e None Resumed",
        "inner: i>i Some(0) on y",
    ];
    assert_eq!(npc.script.taken, expected);
}

#[test]
fn a_state_is_active_from_its_entry_action_until_just_before_its_exit_action() {
    let mut npc = Npc::start(DOOR, "+shut +locked");
    npc.step("push", "-locked -shut shut>open +open open");
    assert_eq!(npc.script.fields, ["shut", "shut/locked", "shut", "", "", "open", "open"]);
}

#[test]
fn a_driver_may_stop_a_step_at_any_call_and_is_then_owed_just_the_exits_not_yet_run() {
    for (stop_at, owed) in [(1, "-shut"), (2, ""), (3, ""), (4, "-open"), (5, "-open")] {
        let mut npc = Npc::start(DOOR, "+shut +locked");
        npc.script.stop_at = Some(stop_at);
        assert_eq!(npc.try_step("push"), Err(Stop));
        assert_eq!(npc.try_step("push"), Err(Stop));
        assert_eq!(npc.calls(), ["-locked", "-shut", "shut>open", "+open", "open"][..stop_at].join(" "));
        npc.script.stop_at = None;
        npc.stop(owed);
    }
}

#[test]
fn only_a_step_that_changes_states_moves_the_count_of_changes() {
    let mut npc = Npc::start(DOOR, "+shut +locked");
    let before = npc.instance.clone();
    npc.at(50).step("", "shut locked");
    assert_eq!((&npc.instance, npc.instance.view().changes()), (&before, before.view().changes()));
    npc.try_step("push").unwrap();
    assert_ne!(npc.instance.view().changes(), before.view().changes());
    npc.instance.clone_from(&before);
    npc.shows("shut/locked");
}

#[test]
fn steps_allocate_nothing() {
    struct Counter(usize);
    impl Driver for Counter {
        fn act(&mut self, _: Call<'_>) -> Result<(), Stop> {
            self.0 += 1;
            Ok(())
        }
        fn guard(&mut self, _: Call<'_>) -> Result<bool, Stop> {
            Ok(true)
        }
        fn sense(&mut self, _: Call<'_>, _: &mut Vec<Event>) -> Result<(), Stop> {
            Ok(())
        }
        fn roll(&mut self) -> f64 {
            0.0
        }
    }
    let machine = machine(
        "behaviour main max_active=3 callback=senses \n a initial credits=2 machine=inner \n b priority=1 \n c
        a -> b stackable=x \n a -> c events=y chance=50 \n c -> a guard=yes \n b -> c events=z
        behaviour inner \n i initial \n j \n i -> j after_ms=1 \n j -> i",
    );
    let (mut instance, mut counter) = (Instance::new(&machine), Counter(0));
    let (fired, mut events) = (events_of(&machine, "x z y x y y z"), Vec::with_capacity(1));
    let allocations = allocation_counter::measure(|| {
        for (now_ms, &event) in (0..100).zip(fired.iter().cycle()) {
            events.push(event);
            instance.step(now_ms, &mut events, &mut counter).unwrap();
        }
        instance.stop(&mut counter).unwrap();
    });
    assert!(counter.0 > 300);
    assert_eq!(allocations.count_total, 0);
}
