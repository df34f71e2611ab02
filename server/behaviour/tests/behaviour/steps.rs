//! One step of a machine with one active state: events, guards, time-outs, chances and latencies.

use crate::npc::Npc;

const SENTRY: &str = "
    behaviour sentry callback=senses
    watch initial
    chase
    flee
    watch -> chase events=saw,heard
    watch -> flee events=hurt
    watch -> flee events=saw
    watch -> watch events=yawn
    chase -> flee events=hurt";

#[test]
fn a_transition_runs_exit_then_its_own_action_then_entry_then_the_new_state() {
    Npc::start(SENTRY, "+watch").step("", "senses watch").step("hurt", "senses -watch watch>flee +flee flee");
}

#[test]
fn any_one_of_its_events_opens_a_transition() {
    Npc::start(SENTRY, "+watch").step("heard", "senses -watch watch>chase +chase chase");
}

#[test]
fn the_first_event_wins_and_among_its_transitions_the_first_in_the_file() {
    Npc::start(SENTRY, "+watch").step("hurt saw", "senses -watch watch>flee +flee flee");
    Npc::start(SENTRY, "+watch").step("saw hurt", "senses -watch watch>chase +chase chase");
}

#[test]
fn fired_events_come_before_the_callbacks() {
    let mut npc = Npc::start(SENTRY, "+watch");
    npc.script.senses.insert("senses", "saw");
    npc.step("hurt", "senses -watch watch>flee +flee flee");

    let mut npc = Npc::start(SENTRY, "+watch");
    npc.script.senses.insert("senses", "saw hurt");
    npc.step("rain", "senses -watch watch>chase +chase chase");
}

#[test]
fn one_transition_is_taken_and_the_other_events_are_dropped() {
    Npc::start(SENTRY, "+watch")
        .step("saw hurt", "senses -watch watch>chase +chase chase")
        .step("", "senses chase");
}

#[test]
fn a_transition_to_the_same_state_runs_only_its_own_action_and_counts_as_the_one() {
    Npc::start(SENTRY, "+watch").step("yawn saw", "senses watch>watch watch");
}

#[test]
fn stopping_runs_the_exit_action_once_and_leaves_it_as_new() {
    let mut npc = Npc::start(SENTRY, "+watch");
    npc.step("saw", "senses -watch watch>chase +chase chase").stop("-chase");
    npc.shows("").stop("");
    npc.step("", "+watch senses watch");
}

#[test]
fn transitions_without_events_are_tried_last_and_in_file_order() {
    let text = "a initial \n b \n c \n d \n a -> b guard=ready \n a -> c \n a -> d events=go";
    Npc::start(text, "+a").step("go", "-a a>d +d d");
    Npc::start(text, "+a").step("", "ready -a a>c +c c");
    let mut npc = Npc::start(text, "+a");
    npc.script.truths.push("ready");
    npc.step("", "ready -a a>b +b b");
}

#[test]
fn transitions_that_are_always_open_are_taken_one_to_a_step() {
    Npc::start("a initial \n b \n a -> b \n b -> a", "+a").step("", "-a a>b +b b").step("", "-b b>a +a a");
}

#[test]
fn a_time_out_counts_from_entry_and_a_self_transition_does_not_restart_it() {
    let text = "a initial \n b \n a -> a events=poke \n a -> b after_ms=99.5 \n b -> a after_ms=100";
    let mut npc = Npc::start(text, "+a");
    npc.at(90).step("poke", "a>a a").at(99).step("", "a").at(100).step("", "-a a>b +b b");
    npc.at(199).step("", "b").at(200).step("", "-b b>a +a a");
}

#[test]
fn conditions_are_tried_as_event_then_time_out_then_guard_then_chance() {
    let mut npc = Npc::start("a initial \n b \n a -> b events=go after_ms=100 guard=brave chance=50", "+a");
    npc.script.rolls = vec![0.5, 0.49];
    npc.step("go", "a").at(100).step("", "a").step("go", "brave a");
    npc.script.truths.push("brave");
    npc.step("go", "brave roll a").step("go", "brave roll -a a>b +b b");
}

#[test]
fn after_a_failed_roll_the_search_goes_on_to_later_transitions_and_events() {
    let text = "a initial \n b \n c \n a -> b events=x,y,x chance=10 \n a -> c events=x chance=20";
    for (rolls, calls) in [
        (&[0.9, 0.15][..], "roll roll -a a>c +c c"),
        (&[0.9, 0.9, 0.05], "roll roll roll -a a>b +b b"),
        (&[0.9, 0.9, 0.9], "roll roll roll a"),
    ] {
        let mut npc = Npc::start(text, "+a");
        npc.script.rolls = rolls.into();
        npc.step("x y", calls);
    }
}

#[test]
fn chances_of_0_and_100_need_no_roll() {
    Npc::start("a initial \n b \n c \n a -> b chance=0 \n a -> c chance=100", "+a").step("", "-a a>c +c c");
}

#[test]
fn a_seeded_chance_of_35_is_taken_that_often_and_the_same_way_each_time() {
    const STEPS: usize = 20_000;
    let run = || {
        let mut npc = Npc::start("a initial \n a -> a events=cast chance=35", "+a");
        let casts = (0..STEPS).map(|_| npc.try_step("cast").is_ok() && npc.calls() == "roll a>a a");
        casts.collect::<Vec<_>>()
    };
    let casts = run();
    let (count, mean) = (casts.iter().filter(|&&cast| cast).count() as f64, STEPS as f64 * 0.35);
    let deviation = (mean * 0.65).sqrt();
    assert!((count - mean).abs() < 4.0 * deviation, "{count} of {STEPS}");
    assert_eq!(casts, run());
}

#[test]
fn latency_holds_back_every_transition_while_the_action_runs_on() {
    let text = "a initial latency_ms=500 \n b latency_ms=200
        a -> b events=go \n a -> a events=poke \n b -> a after_ms=10 guard=done";
    let mut npc = Npc::start(text, "+a");
    npc.script.truths.push("done");
    npc.step("go", "a").step("poke", "a").at(499).step("go", "a");
    npc.at(500).step("", "a").step("go", "-a a>b +b b");
    npc.at(699).step("", "b").at(700).step("", "done -b b>a +a a");
    npc.at(1199).step("go", "a");
}
