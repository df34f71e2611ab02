//! Machines inside states.

use crate::npc::Npc;

const BOSS: &str = "
    behaviour boss
    fight initial machine=combo
    rest
    dodge priority=1
    fight -> rest events=tired
    fight -> fight events=roar
    fight -> dodge stackable=arrow
    rest -> fight events=ready

    behaviour combo
    swing initial
    slam machine=quake
    swing -> slam events=ready,tired

    behaviour quake
    shake initial";

#[test]
fn an_inner_machine_starts_after_the_entry_action_and_stops_before_the_exit_action() {
    let mut npc = Npc::start(BOSS, "+fight +swing");
    npc.step("ready", "fight -swing swing>slam +slam +shake slam").shows("fight/slam/shake");
    assert_eq!(npc.instance.view().states(), ["fight", "slam", "shake"]);
    npc.step("", "fight slam shake").step("tired", "-shake -slam -fight fight>rest +rest rest");
}

#[test]
fn the_outer_machine_gets_the_events_first() {
    Npc::start(BOSS, "+fight +swing").step("ready tired", "-swing -fight fight>rest +rest rest");
}

#[test]
fn an_inner_machine_starts_over_on_each_entry_and_does_not_step_with_the_event_that_started_it() {
    let mut npc = Npc::start(BOSS, "+fight +swing");
    npc.step("ready", "fight -swing swing>slam +slam +shake slam");
    npc.step("tired", "-shake -slam -fight fight>rest +rest rest");
    npc.step("ready", "-rest rest>fight +fight +swing fight").shows("fight/swing");
}

#[test]
fn a_self_transition_stays_so_the_inner_machine_steps() {
    Npc::start(BOSS, "+fight +swing")
        .step("roar ready", "fight>fight fight -swing swing>slam +slam +shake slam");
}

#[test]
fn a_suspended_state_keeps_its_inner_machine_as_it_was() {
    let mut npc = Npc::start(BOSS, "+fight +swing");
    npc.step("ready", "fight -swing swing>slam +slam +shake slam");
    npc.step("arrow", "fight>dodge +dodge dodge").shows("dodge");
    npc.step("", "-dodge fight").shows("fight/slam/shake").step("", "fight slam shake");
    npc.step("arrow", "fight>dodge +dodge dodge").stop("-dodge -shake -slam -fight");
}

#[test]
fn an_inner_callback_adds_events_for_its_own_machine_only() {
    let text =
        "behaviour main max_active=2 callback=outer \n a initial machine=left \n b initial machine=right
        behaviour left callback=inner \n l initial \n m \n l -> m events=go
        behaviour right \n r initial \n s \n r -> s events=go";
    let mut npc = Npc::start(text, "+a +l +b +r");
    npc.script.senses.insert("inner", "go");
    npc.step("", "outer a inner -l l>m +m m b r").shows("a/m+b/r");
}

#[test]
fn a_callback_that_outer_and_inner_share_runs_once() {
    let text = "behaviour main callback=senses \n a initial machine=inner
        behaviour inner callback=senses \n x initial \n y \n x -> y events=go";
    let mut npc = Npc::start(text, "+a +x");
    npc.script.senses.insert("senses", "go");
    npc.step("", "senses a -x x>y +y y");
}

#[test]
fn two_states_that_nest_one_behaviour_each_have_their_own_copy() {
    let text = "behaviour main max_active=2 \n a initial credits=2 machine=inner \n b machine=inner
        a -> b events=go
        behaviour inner \n x initial \n y \n x -> y events=go";
    Npc::start(text, "+a +x").step("go", "a>b +b +x a -x x>y +y y b").shows("a/y+b/x");
}
