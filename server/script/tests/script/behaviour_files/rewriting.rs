//! Saving a changed definition into the TOML that its author wrote.

use innkeep_core::extension::behaviours::rewrite;
use rand::rngs::ChaCha12Rng;
use rand::{RngExt, SeedableRng};

use super::*;

const SECTIONS: &str = "# The gate.
rate = 10.0   # slow

# Bored.
[states.watch]
initial = true
action  = 'look'   # all day

# Angry.
[states.chase]
initial = false

# First.
[[transitions]]
from = 'watch'
to = 'chase'
events = 'saw'   # a player

# Second.
[[transitions]]
from = 'chase'
to = 'watch'
after_ms = 3_000
";
const INLINE: &str = "transitions = [
  # First.
  { from = 'watch', to = 'chase', events = 'saw' },  # a player
  { from = 'chase', to = 'watch', after_ms = 3_000 }
]

[states]
# Bored.
watch = { initial = true, action = 'look' }
chase = {}  # Angry.
";

/// `old`, after it is made to say what `new` says.
fn saved(old: &str, new: &str) -> String {
    let new = Written::in_file("m.toml", new.as_bytes()).definition.unwrap();
    String::from_utf8(rewrite(old.as_bytes(), &new).unwrap_or_else(|fault| panic!("{fault}\n{old}"))).unwrap()
}

/// The saved file is just the one that a person would have made, though only its meaning is sent.
fn assert_becomes(old: &str, expected: &str) {
    assert_eq!(saved(old, &read("m.toml", expected)), expected);
}

#[test]
fn only_what_has_changed_is_rewritten() {
    let (first, second) = (SECTIONS.find("# First").unwrap(), SECTIONS.find("\n# Second").unwrap());
    let (states, first, second) = (&SECTIONS[..first], &SECTIONS[first..second], &SECTIONS[second + 1..]);
    let cases = [
        SECTIONS.to_owned(),
        SECTIONS.replace("10.0", "5.0").replace("'look'", "\"stare\"").replace("3_000", "2000\nchance = 35"),
        SECTIONS.replace("states.chase", "states.hunt").replace("'chase'", "\"hunt\""),
        SECTIONS.replace("# First", "[states.\"eat up\"]\npriority = 2\n\n# First"),
        format!("{SECTIONS}\n[[transitions]]\nfrom = \"chase\"\nto = \"chase\"\n"),
        format!("{states}{second}\n{first}"),
        format!("{states}{}", second.replace("3_000", "1")),
        format!("{}\n", states.trim_end()),
    ];
    cases.iter().for_each(|expected| assert_becomes(SECTIONS, expected));
    assert_becomes(
        &format!("{}\n", states.trim_end()),
        &format!("{states}[[transitions]]\nfrom = \"a\"\nto = \"b\"\n"),
    );
}

#[test]
fn inline_tables_move_with_their_comments() {
    assert_becomes(
        INLINE,
        "transitions = [
  { from = 'chase', to = 'watch', after_ms = 3_000 },
  # First.
  { from = 'watch', to = 'chase', events = 'saw' },  # a player
]

[states]
chase = {}  # Angry.
# Bored.
watch = { initial = true, action = 'look' }
",
    );
}

#[test]
fn a_new_state_is_inline_among_inline_ones() {
    assert_becomes(INLINE, &INLINE.replace("# Bored", "eat = { priority = 2 }\n# Bored"));
}

#[test]
fn the_encoding_and_line_ends_stay() {
    let windows = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    assert_becomes(&windows(SECTIONS), &windows(&SECTIONS.replace("3_000", "7")));
    assert_eq!(saved(&windows("not = a behaviour\n"), GUARD), windows(GUARD));
}

#[test]
fn any_run_of_edits_is_saved_with_its_meaning_in_any_layout() {
    let dotted =
        "states.a.initial = true\nstates.a.action = 'x'\nstates.b = {}\ntransitions = [{from='a',to='b'}]";
    let mixed = "[states]\na.action = 'x'\nb = {}\na.initial = true\n[states.c]\n";
    let listed = "[[transitions]]\nfrom = 'a'\nto = 'a'\n[[states]]\nname = 'a'\n";
    let sample = Written::in_file("m.toml", GUARD.as_bytes()).definition.unwrap();
    let mut random = ChaCha12Rng::seed_from_u64(6);
    for start in [SECTIONS, INLINE, dotted, mixed, listed, "states = { a = {}, b = {} }", ""] {
        let mut bytes = start.as_bytes().to_vec();
        for round in 0..40 {
            let mut new = Written::in_file("m.toml", &bytes).definition.unwrap();
            for edit in 0..random.random_range(1..4) {
                let (states, transitions) = (&mut new.states, &mut new.transitions);
                let (state, transition) =
                    (random.random_range(0..=states.len()), random.random_range(0..=transitions.len()));
                let mut fresh = sample.states[round % 2].clone();
                fresh.name.value = format!("s.{round} \"{edit}\"");
                match random.random_range(0..9) {
                    0 => states.insert(state, fresh),
                    1 => transitions.insert(transition, sample.transitions[round % 2].clone()),
                    2 if state < states.len() => drop(states.remove(state)),
                    3 if transition < transitions.len() => drop(transitions.remove(transition)),
                    4 if state < states.len() => states[state] = fresh,
                    5 if transition < transitions.len() => {
                        transitions[transition].events.push(format!("e{round}"))
                    }
                    6 => states.rotate_left(state),
                    7 => transitions.rotate_left(transition),
                    _ => new.callback = new.callback.xor(sample.callback.clone()),
                }
            }
            let old = String::from_utf8_lossy(&bytes).into_owned();
            bytes =
                rewrite(&bytes, &new).unwrap_or_else(|fault| panic!("{fault}\n{old}\n=>\n{}", to_toml(&new)));
            assert_eq!(read("m.toml", &bytes), to_toml(&new));
        }
    }
}
