//! Interruptions.

use crate::npc::Npc;

const GUARD: &str = "
    patrol initial priority=1
    sleep
    chat priority=1
    eat priority=3
    drink priority=2
    cook priority=4
    fight priority=5
    patrol -> eat stackable=hungry,bored
    patrol -> chat events=friend
    eat -> fight stackable=enemy
    eat -> eat events=bite
    eat -> drink events=thirsty
    eat -> chat events=gossip
    eat -> sleep events=tired
    eat -> patrol events=whistle
    eat -> cook events=raw guard=can_cook
    fight -> drink events=won
    fight -> sleep events=lost";

fn eating() -> Npc {
    let mut npc = Npc::start(GUARD, "+patrol");
    npc.step("hungry", "patrol>eat +eat eat").shows("eat");
    npc
}

fn fighting() -> Npc {
    let mut npc = eating();
    npc.step("enemy", "eat>fight +fight fight");
    npc
}

#[test]
fn an_interruption_lasts_while_its_event_is_raised_and_skips_the_exit_and_entry_of_what_it_suspends() {
    eating().step("hungry", "eat").step("hungry", "eat").step("", "-eat patrol").shows("patrol");
}

#[test]
fn it_also_lasts_for_an_event_that_it_has_a_transition_for_even_a_closed_one() {
    eating().step("bite", "eat>eat eat").step("raw", "can_cook eat").step("", "-eat patrol");
}

#[test]
fn the_step_that_resumes_takes_no_other_transition() {
    eating().step("friend", "-eat patrol").step("friend", "-patrol patrol>chat +chat chat");
    eating().step("bored", "-eat patrol").step("bored", "patrol>eat +eat eat");
}

#[test]
fn a_stack_unwinds_one_state_to_a_step_and_each_remembers_its_event() {
    fighting().step("", "-fight eat").step("", "-eat patrol");
    fighting().step("hungry", "-fight eat").step("hungry", "eat");
}

#[test]
fn an_ordinary_transition_to_no_higher_than_the_suspended_state_ends_that_too() {
    eating().step("gossip", "-eat -patrol eat>chat +chat chat").step("", "chat").stop("-chat");
    eating().step("tired", "-eat -patrol eat>sleep +sleep sleep").step("", "sleep");
    fighting().step("lost", "-fight -eat -patrol fight>sleep +sleep sleep").step("", "sleep");
}

#[test]
fn an_ordinary_transition_to_the_suspended_state_enters_it_afresh() {
    eating().step("whistle", "-eat -patrol eat>patrol +patrol patrol").stop("-patrol");
}

#[test]
fn an_ordinary_transition_that_stays_higher_carries_the_interruption_on() {
    eating().step("thirsty", "-eat eat>drink +drink drink").step("hungry", "drink").step("", "-drink patrol");
    fighting()
        .step("won", "-fight -eat fight>drink +drink drink")
        .step("hungry", "drink")
        .step("enemy", "-drink patrol");
}

#[test]
fn an_ordinary_event_into_a_higher_priority_suspends_nothing() {
    let text = "a initial \n b priority=1 \n a -> b events=walk stackable=jump";
    Npc::start(text, "+a").step("walk", "-a a>b +b b").step("", "b");
}

#[test]
fn latency_holds_back_both_an_interruption_and_its_end() {
    let mut npc =
        Npc::start("a initial latency_ms=100 \n b priority=1 latency_ms=100 \n a -> b stackable=x", "+a");
    npc.step("x", "a").at(100).step("x", "a>b +b b").at(199).step("", "b").at(200).step("", "-b a");
    npc.step("x", "a>b +b b");
}

#[test]
fn an_interruption_ends_before_its_time_out_is_tried_and_a_suspended_states_clock_runs_on() {
    let text =
        "a initial \n b priority=1 \n c \n a -> b stackable=x \n a -> c after_ms=50 \n b -> c after_ms=50";
    Npc::start(text, "+a").step("x", "a>b +b b").at(50).step("", "-b a").step("", "-a a>c +c c");
    Npc::start(text, "+a").step("x", "a>b +b b").at(50).step("x", "-b -a b>c +c c");
}

#[test]
fn stopping_leaves_the_stack_from_the_top() {
    fighting().stop("-fight -eat -patrol");
}
