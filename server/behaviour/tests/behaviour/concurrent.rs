//! Several active states, alone and with interruptions.

use crate::npc::Npc;

fn concurrent(max_active: usize, text: &str, calls: &str) -> Npc {
    Npc::start(&format!("behaviour main max_active={max_active} \n {text}"), calls)
}

#[test]
fn one_event_moves_several_states_and_all_transitions_come_before_the_states_actions() {
    let text =
        "run \n stand initial \n blink initial \n pant \n stand -> run events=go \n blink -> pant events=go";
    let mut npc = concurrent(2, text, "+stand +blink");
    npc.step("", "stand blink").shows("stand+blink");
    npc.step("go", "-stand stand>run +run -blink blink>pant +pant run pant").shows("run+pant");
    npc.stop("-run -pant");
}

#[test]
fn a_state_moves_one_credit_to_a_step_and_is_active_while_it_holds_one() {
    let mut npc = concurrent(2, "a initial credits=3 \n b \n a -> b events=go", "+a");
    npc.step("go go", "a>b +b a b").step("go", "a>b a b").step("go", "-a a>b b").shows("b");
}

#[test]
fn a_state_that_became_active_in_a_step_does_not_move_in_it() {
    let text = "a initial \n b \n c \n a -> b events=go \n b -> c events=go";
    concurrent(2, text, "+a").step("go", "-a a>b +b b").step("go", "-b b>c +c c");
}

#[test]
fn states_may_swap_credits() {
    let text = "a initial \n b initial \n a -> b events=go \n b -> a events=go";
    concurrent(2, text, "+a +b").step("go", "-a a>b b>a +a a b");
}

#[test]
fn a_transition_past_the_maximum_is_not_open_and_the_search_goes_on() {
    let text = "a initial credits=2 \n b initial \n c \n a -> c events=go guard=asked \n a -> b events=go";
    let mut npc = concurrent(2, text, "+a +b");
    npc.script.truths.push("asked");
    npc.step("go", "a>b a b").step("go", "asked -a a>c +c b c");
}

#[test]
fn the_maximum_counts_the_moves_of_earlier_states_in_the_step() {
    let text = "a initial credits=2 \n b initial credits=2 \n c \n d \n a -> c events=go \n b -> d events=go";
    concurrent(3, text, "+a +b").step("go", "a>c +c a b c");
}

#[test]
fn each_state_has_its_own_latency_which_a_second_credit_does_not_restart() {
    let text = "a initial \n b initial latency_ms=100 \n c \n a -> b events=go \n b -> c events=go";
    concurrent(2, text, "+a +b").at(90).step("go", "-a a>b b").at(100).step("go", "b>c +c b c");
}

#[test]
fn an_interruption_suspends_one_state_while_the_others_run() {
    let text = "walk initial \n hum initial \n duck priority=1 \n walk -> duck stackable=arrow";
    let mut npc = concurrent(2, text, "+walk +hum");
    npc.step("arrow", "walk>duck +duck hum duck").step("", "-duck walk hum");
    npc.step("arrow", "walk>duck +duck hum duck").stop("-duck -walk -hum");
}

#[test]
fn an_interruption_borrows_one_credit_and_a_state_is_one_interruption_at_a_time() {
    let text = "a initial credits=2 \n b priority=1 \n a -> b stackable=x";
    concurrent(2, text, "+a").step("x", "a>b +b a b").step("x", "a b").step("", "-b a");
}

#[test]
fn a_credit_that_reaches_a_suspended_state_wakes_it_without_its_entry_action() {
    let text = "a initial \n c initial \n b priority=1 \n a -> b stackable=x \n c -> a events=y";
    concurrent(2, text, "+a +c").step("x", "a>b +b c b").step("x y", "-c c>a a b").step("", "-b a");
}

#[test]
fn the_end_of_an_interruption_waits_for_room() {
    let text = "a initial \n b initial priority=1 \n c credits=0 \n d initial credits=2
        a -> b stackable=x \n d -> c events=split \n c -> d events=join";
    let mut npc = concurrent(3, text, "+a +b +d");
    npc.step("x split", "a>b d>c +c b c d").step("", "b c d").step("join", "-c c>d b d").step("", "a b d");
}
