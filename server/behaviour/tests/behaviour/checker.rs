//! Each error and warning, with its file and line.

use innkeep_behaviour::{Severity, check};

use crate::notation::parse;

/// `;` ends a line. Each expected diagnostic is the start of `SEVERITY FILE:LINE: MESSAGE`.
#[track_caller]
fn reports(text: &str, expected: &[&str]) {
    let checked = check(&parse(&text.replace(';', "\n")), Some(&["senses", "look_around", "brave"]));
    let found: Vec<_> = checked.diagnostics.iter().map(|it| format!("{:?} {it}", it.severity)).collect();
    let alike = found.len() == expected.len() && found.iter().zip(expected).all(|(a, b)| a.starts_with(b));
    assert!(alike, "{text}\nfound: {found:#?}\nexpected: {expected:#?}");
    for diagnostic in &checked.diagnostics {
        assert_eq!(checked.machines.get(&diagnostic.behaviour).is_none(), checked.errors().next().is_some());
    }
}

fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(|number| line(number) + ";").collect()
}

#[test]
fn each_error_is_reported_alone_on_its_line() {
    for (text, line, message) in [
        ("watch initial; chase; watch -> chace", 3, "there is no state `chace`; did you mean `chase`?"),
        ("WATCH initial; watch -> WATCH", 2, "there is no state `watch`; did you mean `WATCH`?"),
        (
            "a initial action=look_arond",
            1,
            "the script has no function `look_arond`; did you mean `look_around`?",
        ),
        ("a initial on_enter=f", 1, "the script has no function `f`; it must be global"),
        ("a initial on_exit=f", 1, "the script has no function `f`"),
        ("a initial; a -> a guard=f", 2, "the script has no function `f`"),
        ("a initial; a -> a action=f", 2, "the script has no function `f`"),
        (
            "behaviour main callback=sense; a initial",
            1,
            "the script has no function `sense`; did you mean `senses`?",
        ),
        ("behaviour main", 1, "there are no states"),
        ("a; b", 1, "no state is initial"),
        ("a initial; b initial", 2, "both `a` and `b` are initial"),
        (
            "behaviour main max_active=1; a initial; b initial",
            1,
            "2 states are initial, but only 1 may be active",
        ),
        (
            "behaviour main max_active=0; a initial",
            1,
            "the most states active at once must be 1 or more, not 0",
        ),
        ("a initial; b; b", 3, "there is already a state `b`, on line 2"),
        ("a initial; a -> a chance=100.5", 2, "a chance must be from 0 to 100, not 100.5"),
        ("a initial; a -> a chance=-1", 2, "a chance must be from 0 to 100, not -1"),
        ("a initial; a -> a chance=NaN", 2, "a chance must be from 0 to 100, not NaN"),
        ("a initial; b; a -> b stackable=x", 3, "a stackable transition must rise in priority"),
        (
            "a initial priority=2; b priority=1; a -> b stackable=x",
            3,
            "a stackable transition must rise in priority, but this goes from `a` (2) to `b` (1)",
        ),
        ("a initial; b priority=1; a -> b events=x stackable=x", 3, "the event `x` cannot be both"),
        ("behaviour main rate=0; a initial", 1, "the rate must be from 0.001 to 1000 steps a second, not 0"),
        ("behaviour main rate=inf; a initial", 1, "the rate must be"),
        ("a initial latency_ms=-5", 1, "a latency must be from 0 ms to a year, not -5 ms"),
        ("a initial; a -> a after_ms=inf", 2, "a time-out must be from 0 ms to a year"),
        (
            "behaviour main max_active=2; a initial credits=0",
            2,
            "the credits of `a` must be from 1 to 1000, not 0",
        ),
        ("a initial; b credits=-1", 2, "the credits of `b` must be from 0 to 1000"),
        (
            "behaviour main max_active=2; a initial credits=1000; b initial",
            1,
            "the initial states have 1001 credits",
        ),
        ("behaviour main field=state; a/b initial", 2, "`a/b` would read as two states in a `field`"),
        ("behaviour main field=; a initial", 1, "the field needs a name"),
        ("a initial; a -> a events=", 2, "an event needs a name"),
        ("a\u{7} initial", 1, "the name of a state may hold no control characters"),
        (
            "a initial machine=comb; behaviour combo; x initial",
            1,
            "there is no behaviour `comb` to nest; did you mean `combo`?",
        ),
        ("a initial machine=main", 1, "machines nest in a circle: `main` → `main`"),
    ] {
        reports(text, &[&format!("Error main.toml:{line}: {message}")]);
    }
}

#[test]
fn each_warning_is_reported_alone_on_its_line() {
    const SHADOWED: &str =
        "the transition from `a` to `b` is never taken: the earlier one on line 3 always shadows it";
    for (text, line, message) in [
        ("a initial; b; b -> a", 2, "the state `b` cannot be reached"),
        ("a initial; b; a -> a events=x,y; a -> b events=x guard=brave", 4, SHADOWED),
        ("a initial; b; a -> b chance=100; a -> b guard=brave", 4, SHADOWED),
        ("a initial; b; a -> a after_ms=10; a -> b after_ms=20", 4, SHADOWED),
        ("a initial latency_ms=50; b; a -> a after_ms=50; a -> b", 4, SHADOWED),
        ("a initial; b priority=1; a -> b stackable=x; a -> b events=x", 4, SHADOWED),
        (
            "a initial; b; a -> a events=x; a -> a events=y; a -> b events=y,x",
            5,
            "the transition from `a` to `b` is never taken: the earlier one on line 3 or 4",
        ),
        (
            "behaviour main max_active=1; a initial credits=2; b; a -> b; a -> b",
            5,
            "the transition from `a` to `b` is never",
        ),
        ("a initial; a -> a chance=0", 2, "the transition from `a` to `a` is never taken: its chance is 0"),
        ("a initial credits=2", 1, "the credits of `a` have no effect: the behaviour is not concurrent"),
        (
            "behaviour main max_active=2; a initial; b credits=2; a -> b",
            3,
            "the credits of `b` have no effect",
        ),
        ("a+b initial", 1, "`a+b` would read as two states"),
    ] {
        reports(text, &[&format!("Warning main.toml:{line}: {message}")]);
    }
}

#[test]
fn a_transition_that_can_be_taken_brings_no_warning() {
    for text in [
        "a initial; b; a -> a events=x guard=brave; a -> b events=x guard=brave",
        "a initial; b; a -> a events=x chance=99; a -> b events=x",
        "a initial; b; a -> a events=x; a -> b events=x,y",
        "a initial; b; a -> a after_ms=20; a -> b after_ms=10",
        "a initial; b; a -> a events=x after_ms=1; a -> b events=x",
        "a initial; b; a -> a; a -> b events=x",
        "a initial; b; a -> a events=x; a -> b",
        "a initial credits=1; b credits=0; a -> b events=x; b -> a events=x",
        "behaviour main max_active=2; a initial credits=2; b initial; c; a -> c events=x; a -> b events=x",
    ] {
        reports(text, &[]);
    }
}

#[test]
fn a_circle_is_reported_in_each_of_its_files_and_what_nests_it_is_left_out() {
    let text = "x initial machine=a; behaviour a; x initial machine=b; behaviour b; x initial machine=a";
    let expected = [
        "Error a.toml:3: machines nest in a circle: `a` → `b` → `a`",
        "Error b.toml:5: machines nest in a circle: `b` → `a` → `b`",
    ];
    reports(text, &expected);
    let checked = check(&parse(&format!("{text}; behaviour fine; x initial").replace(';', "\n")), None);
    assert_eq!(checked.machines.iter().map(|machine| machine.name()).collect::<Vec<_>>(), ["fine"]);
}

#[test]
fn two_behaviours_may_not_share_a_name() {
    let checked = check(&parse("a initial \n behaviour main \n b initial"), None);
    assert_eq!(
        checked.diagnostics[0].to_string(),
        "main.toml:2: there is already a behaviour `main`, in main.toml"
    );
}

#[test]
fn each_limit_can_be_reached_but_not_passed() {
    fn ring(count: usize) -> String {
        lines(count, |n| format!("s{n} {}", if n == 0 { "initial" } else { "" }))
            + &lines(count, |n| format!("s{n} -> s{}", (n + 1) % count))
    }
    fn stack(count: usize) -> String {
        "s0 initial;".to_owned()
            + &lines(count - 1, |n| format!("s{0} priority={0}; s{n} -> s{0} stackable=x", n + 1))
    }
    fn nest(count: usize) -> String {
        lines(count - 1, |n| format!("behaviour m{n}; a initial machine=m{}", n + 1))
            + &format!("behaviour m{}; a initial", count - 1)
    }
    fn wide(count: usize) -> String {
        "behaviour main max_active=99;".to_owned()
            + &lines(count, |n| format!("s{n} initial machine=inner"))
            + "behaviour inner max_active=99;"
            + &lines(31, |n| format!("s{n} initial"))
    }
    let within = |most: usize, text: &dyn Fn(usize) -> String, error: &str| {
        reports(&text(most), &[]);
        reports(&text(most + 1), &[&format!("Error {error}")]);
    };
    within(256, &ring, "main.toml:257: a behaviour may have at most 256 states");
    within(
        128,
        &|n| format!("behaviour main max_active=2;{}", ring(n)),
        "main.toml:130: a concurrent behaviour",
    );
    within(
        2048,
        &|n| format!("a initial;{}", lines(n, |n| format!("a -> a events=e{n}"))),
        "main.toml:2050: a behaviour may have at most 2048 transitions",
    );
    within(
        64,
        &|n| format!("a initial; a -> a events={}", vec!["x"; n].join(",")),
        "main.toml:2: a transition may have at most 64 events",
    );
    within(
        64,
        &|n| format!("{} initial", "a".repeat(n)),
        "main.toml:1: the name of a state may be at most 64 bytes",
    );
    within(16, &stack, "main.toml:32: a stack may be 16 deep");
    within(8, &nest, "m0.toml:2: machines nest 9 deep here; the most is 8");
    within(
        32,
        &wide,
        "main.toml:1: with its nested machines it needs room for 1056 states at once; the most is 1024",
    );
}

#[test]
fn a_very_long_chain_or_circle_of_files_is_refused() {
    let chain = lines(5000, |n| format!("behaviour m{n}; a initial machine=m{}", n + 1));
    for (last, errors) in [("", 1), ("machine=m0", 5001)] {
        let checked =
            check(&parse(&format!("{chain} behaviour m5000; a initial {last}").replace(';', "\n")), None);
        assert_eq!(checked.errors().filter(|error| error.message.len() < 200).count(), errors);
    }
}

#[test]
fn a_flood_of_errors_is_cut_short() {
    let checked = check(&parse(&format!("a initial\n{}", "a -> b\n".repeat(500))), None);
    assert_eq!(checked.diagnostics.len(), 51);
    let first = &checked.diagnostics[0];
    assert_eq!(
        (first.severity, first.message.as_str()),
        (Severity::Error, "only 50 of its 500 errors are shown")
    );
}
