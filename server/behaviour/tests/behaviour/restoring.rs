//! Putting saved instances into machines that have been edited.

use innkeep_behaviour::Instance;

use crate::npc::{Npc, machine};

const GUARD: &str = "
    patrol initial machine=route
    eat priority=1 latency_ms=100
    patrol -> eat stackable=hungry
    behaviour route
    north initial
    south
    north -> south events=turn";

/// Gives why nested machines started over, or why the whole does not fit.
fn reload(npc: &mut Npc, text: &str) -> Result<Vec<String>, String> {
    let restored =
        Instance::restore(&machine(text), &npc.instance.view().save()).map_err(|why| why.to_string())?;
    npc.instance = restored.instance;
    Ok(restored.restarted.iter().map(ToString::to_string).collect())
}

/// Since 1000 ms, having left off going south.
fn eating() -> Npc {
    let mut npc = Npc::start(GUARD, "+patrol +north");
    npc.step("turn", "patrol -north north>south +south south").at(1000).step("hungry", "patrol>eat +eat eat");
    npc
}

#[test]
fn a_stack_its_nested_machines_and_entry_times_survive_an_edit_that_renumbers_everything() {
    let mut npc = eating();
    let edited = "nap \n eat priority=7 latency_ms=200 \n patrol initial priority=2 machine=route
        patrol -> nap events=tired \n patrol -> eat stackable=hungry
        behaviour route \n south \n north initial";
    assert_eq!(reload(&mut npc, edited), Ok(vec![]));
    npc.at(1199).step("", "eat").at(1200).step("hungry", "eat").step("", "-eat patrol").shows("patrol/south");
}

#[test]
fn an_instance_that_no_longer_fits_says_why() {
    for (old, new, reason) in [
        ("eat", "dine", "no longer has the state `eat`"),
        ("patrol", "walk", "no longer has the state `patrol`"),
        ("hungry", "starving", "no longer has the stackable event `hungry`"),
        ("stackable", "events", "can no longer be in both `patrol` and `eat`"),
        (
            "eat priority=1 latency_ms=100\n    patrol -> eat",
            "eat priority=-1 \n eat -> patrol",
            "no longer lets `eat` interrupt `patrol`",
        ),
    ] {
        assert_eq!(reload(&mut eating(), &GUARD.replace(old, new)), Err(format!("`main` {reason}")));
    }
}

#[test]
fn credits_are_kept_unless_their_total_or_the_maximum_no_longer_suits() {
    let text = "behaviour main max_active=2 \n a initial credits=3 \n b \n a -> b events=go";
    let mut npc = Npc::start(text, "+a");
    npc.step("go", "a>b +b a b");
    let mut misfit = |old, new| reload(&mut npc, &text.replace(old, new)).unwrap_err();
    assert_eq!(misfit("credits=3", "credits=4"), "`main` has gone from 3 to 4 in credits");
    assert_eq!(misfit("max_active=2", "max_active=1"), "`main` no longer lets 2 states be active at once");
    assert_eq!(reload(&mut npc, text), Ok(vec![]));
    npc.step("go", "a>b a b").step("go", "-a a>b b");
}

#[test]
fn a_nested_machine_that_no_longer_fits_starts_over_alone() {
    for (old, new, reason) in [
        ("south", "east", "`route` no longer has the state `south`"),
        ("route", "round", "`round` has taken the place of `route`"),
    ] {
        let mut npc = eating();
        assert_eq!(reload(&mut npc, &GUARD.replace(old, new)), Ok(vec![reason.to_owned()]));
        npc.at(1100).step("", "-eat patrol").step("", "patrol +north north");
    }
}

#[test]
fn a_nested_machine_that_is_added_starts_and_one_that_is_taken_away_is_forgotten() {
    let mut npc = Npc::start("patrol initial", "+patrol");
    assert_eq!(reload(&mut npc, GUARD), Ok(vec![]));
    npc.instance.start(0, &mut npc.script).unwrap();
    assert_eq!(npc.calls(), "+north");
    assert_eq!(reload(&mut npc, "patrol initial"), Ok(vec![]));
    npc.step("", "patrol").stop("-patrol");
}

#[test]
fn data_that_no_instance_could_have_given_is_refused() {
    let npc = eating();
    let mut saved = npc.instance.view().save();
    saved.states[1].interrupts = None;
    let misfit = Instance::restore(npc.instance.machine(), &saved).unwrap_err();
    assert_eq!(misfit.reason, "has nothing that would resume `patrol`");
}
