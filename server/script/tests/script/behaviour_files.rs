//! Behaviours as people write them, in TOML, XML and scripts.

mod rewriting;
mod xml;

use innkeep_core::config::{Limits, Name};
use innkeep_core::extension::Extension;
use innkeep_core::extension::behaviours::{Written, to_toml};
use innkeep_script::Source;

use crate::harness::{EPOCH, StepBudget, in_both, on_script_stack};

const LUA: &str = "function senses() end function look() end function shout() end function eat() end\n";
const RHAI: &str = "fn senses() {} fn look() {} fn shout() {} fn eat() {}\n";
const GUARD: &str = r#"callback = "senses"

[states.watch]
initial = true
action = "look"
priority = 1

[states.dine]
on_enter = "eat"
on_exit = "look"
priority = 2

[[transitions]]
name = "lunch"
from = "watch"
to = "dine"
events = ["bell", "noon"]
stackable = ["hungry"]
chance = 35.5
action = "shout"

[[transitions]]
from = "dine"
to = "watch"
events = ["alarm"]
"#;
const GUARD_XML: &str = include_str!("behaviour_files/guard.xml");

/// The first file is the main script, and paths are within `extensions/game/`.
fn load(files: &[(&str, &str)]) -> Result<Extension, Vec<String>> {
    let within = |path: &str| path.trim_start_matches("game/").to_owned();
    let source = Source {
        name: Name::new("game").unwrap(),
        folder: "extensions/game/".into(),
        main: within(files[0].0),
        files: files.iter().map(|(path, text)| (within(path), text.as_bytes().to_vec())).collect(),
    };
    let loaded = innkeep_script::load(&source, Limits::default(), &mut StepBudget::default(), EPOCH);
    let shown = |fault: &innkeep_core::fault::Fault| fault.to_string().replace("extensions/game/", "");
    loaded.map_err(|faults| faults.iter().map(shown).collect())
}

/// The definition as plain TOML, or its faults as `line: cause`.
fn read(file: &str, bytes: impl AsRef<[u8]>) -> String {
    let written = Written::in_file(file, bytes.as_ref());
    let faults = written.faults.iter().map(|fault| format!("{}: {}", fault.line, fault.cause));
    written.definition.as_ref().map_or_else(|| faults.collect::<Vec<_>>().join("\n"), to_toml)
}

/// As other editors and systems save the same text.
fn encodings(text: &str) -> [Vec<u8>; 6] {
    let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    [
        text.replace('\n', "\r").into(),
        text.replace('\n', " \t\n").into(),
        text.trim_end().into(),
        windows.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        windows.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        windows.into(),
    ]
}

#[test]
fn one_machine_is_the_same_in_toml_in_xml_and_in_a_script() {
    let lua = r#"function describe() return { behaviours = { in_script = {
        callback = "senses",
        states = {
          { name = "watch", initial = true, action = "look", priority = 1 },
          { name = "dine", on_enter = "eat", on_exit = "look", priority = 2 },
        },
        transitions = {
          { name = "lunch", from = "watch", to = "dine", events = { "bell", "noon" }, stackable = "hungry",
            chance = 35.5, action = "shout" },
          { from = "dine", to = "watch", events = "alarm", stackable = {} },
        },
      } } } end"#;
    let rhai = r#"fn describe() { #{ behaviours: #{ in_script: #{
        callback: "senses",
        states: [
          #{ name: "watch", initial: true, action: "look", priority: 1 },
          #{ name: "dine", on_enter: "eat", on_exit: "look", priority: 2.0 },
        ],
        transitions: [
          #{ name: "lunch", from: "watch", to: "dine", events: ["bell", "noon"], stackable: "hungry",
             chance: 35.5, action: "shout" },
          #{ from: "dine", to: "watch", events: "alarm", guard: () },
        ],
      } } } }"#;
    in_both([LUA, lua], [RHAI, rhai], |main, script| {
        let files = [("behaviours/in_toml.toml", GUARD), ("behaviours/old/in_xml.XML", GUARD_XML)];
        let behaviours = load(&[(main, &script.concat()), files[0], files[1]]).unwrap().behaviours;
        assert_eq!(Vec::from_iter(behaviours.names()), ["in_script", "in_toml", "in_xml"]);
        for name in behaviours.names() {
            assert_eq!(to_toml(behaviours.definition(name).unwrap()), GUARD, "{name}");
        }
        assert_eq!(behaviours.warnings().count(), 0);
    });
}

#[test]
fn every_key_is_read_with_its_line() {
    let text = "rate = 2.5\nfield = 'mood'\nmax_active = 0x2\n[states]\nz = { initial = true, credits = 3 }\n\
                a.latency_ms = 1_500\na.machine = 'inner'\n[[transitions]]\nfrom = 'z'\nto = 'a'\n\
                guard = 'may'\nafter_ms = 3e3\n";
    let read = Written::in_file("m.toml", text.as_bytes()).definition.unwrap();
    let (rate, field, most) = (read.rate.unwrap(), read.field.unwrap(), read.max_active.unwrap());
    assert_eq!((rate.value, &*field.value, field.line, most.value, most.line), (2.5, "mood", 2, 2, 3));
    let ([z, a], [go]) = (&read.states[..], &read.transitions[..]) else { panic!("{:?}", read.states) };
    assert_eq!((&*z.name.value, z.name.line, z.initial, z.credits.clone().unwrap().value), ("z", 5, true, 3));
    assert_eq!((a.latency_ms.clone().unwrap().value, a.machine.clone().unwrap().line), (1500.0, 7));
    let (guard, after) = (go.guard.clone().unwrap(), go.after_ms.clone().unwrap());
    assert_eq!((go.line, go.to.line, &*guard.value, guard.line, after.value), (8, 10, "may", 11, 3000.0));
}

#[test]
fn both_formats_are_read_in_any_encoding_and_with_any_line_ends() {
    for (file, text) in [("guard.toml", GUARD), ("guard.xml", GUARD_XML)] {
        encodings(text).iter().for_each(|bytes| assert_eq!(read(file, bytes), GUARD, "{file}"));
    }
    for bytes in encodings(&GUARD.replace("on_exit", "on_exot")) {
        assert_eq!(read("guard.toml", bytes), "10: unknown key `on_exot`; did you mean `on_exit`?");
    }
}

#[test]
fn all_the_faults_of_a_toml_file_are_found_at_once() {
    let cases = [
        ("calback = 'x'", "1: unknown key `calback`; did you mean `callback`?"),
        ("\nrate = '10'", "2: `rate` must be a number, not text"),
        ("rate = nan", "1: `rate` must be a number, not inf or nan"),
        ("[states.a]\npriority = 1.5", "2: `priority` must be a whole number, not 1.5"),
        ("[states.a]\ninitial = 'yes'", "2: `initial` must be true or false, not text"),
        ("[states]\ninitial = true", "2: the state `initial` must be a table, not a boolean"),
        ("[[states]]\ninitial = true", "1: a state in a list needs a `name`"),
        ("states = [[]]", "1: a state in a list needs a `name`"),
        (
            "[transitions]\nto = 'a'",
            "1: `transitions` must be a list of tables; in TOML, begin each with [[transitions]]",
        ),
        (
            "[[transitions]]\nto = 1\nevent = 'x'\n[[transitions]]\nfrom = 'a'\nto = 'b'\nevents = [1]",
            "1: a transition needs a `from`\n2: `to` must be a name, in quotes, not 1\n\
             3: unknown key `event`; did you mean `events`?\n\
             7: `events` must be an event's name in quotes, or a list of them",
        ),
        (&" ".repeat((1 << 20) + 1), "1: a behaviour's file may be 1 MiB at most"),
    ];
    for (text, expected) in cases {
        assert_eq!(read("m.toml", text), expected);
    }
    assert!(read("m.toml", "[states.a]\n\n[states.a]").starts_with("3: duplicate key"));
    assert!(read("m.toml.txt", "").contains("rename this file"));
    assert!(read("m (1).toml", "").contains("is not a name"));
}

#[test]
fn a_fault_is_blamed_on_its_own_file_and_line_alone() {
    let nests = |inner: &str| format!("[states.a]\ninitial = true\nmachine = '{inner}'\n");
    let (typo, field) = (GUARD.replace("\"eat\"", "\"eet\""), format!("field = 'owner'\n{GUARD}"));
    on_script_stack(|| {
        let faults =
            |script, files: &[(&str, &str)]| load(&[&[("main.lua", script)], files].concat()).unwrap_err();
        assert_eq!(
            faults(LUA, &[("behaviours/guard.toml", &typo)]),
            ["behaviours/guard.toml:9: the script has no function `eet`; did you mean `eat`?"]
        );
        assert_eq!(
            faults(LUA, &[("behaviours/guard.toml", &field)]),
            ["behaviours/guard.toml:1: `field` cannot be `owner`, which an entity uses for something else"]
        );
        let twins = faults(LUA, &[("behaviours/guard.toml", GUARD), ("behaviours/guard.xml", GUARD_XML)]);
        assert_eq!(
            twins,
            ["behaviours/guard.xml:3: there is already a behaviour `guard`, in behaviours/guard.toml"]
        );

        let unread =
            faults(LUA, &[("behaviours/outer.toml", &nests("inner")), ("behaviours/inner.toml", "\n=")]);
        assert!(unread.len() == 1 && unread[0].starts_with("behaviours/inner.toml:2: "), "{unread:?}");

        // A script that does not load might define any function or behaviour, but no state.
        let lost = GUARD.replace("to = \"dine\"", "to = \"dinner\"");
        let both =
            faults("(", &[("behaviours/guard.toml", &lost), ("behaviours/outer.toml", &nests("inner"))]);
        assert!(both[0].starts_with("main.lua:1: "), "{both:?}");
        assert_eq!(both[1..], ["behaviours/guard.toml:16: there is no state `dinner`; did you mean `dine`?"]);
    });
}

#[test]
fn a_script_s_behaviour_is_named_in_its_faults_and_may_not_repeat_a_file() {
    let lua =
        "\nfunction describe() return { behaviours = { guard = { states = { a = { KEY = true } } } } } end";
    let rhai = "\nfn describe() { #{ behaviours: #{ guard: #{ states: #{ a: #{ KEY: true } } } } } }";
    in_both([LUA, lua], [RHAI, rhai], |main, script| {
        let place = format!("{}:3: describe(): behaviours.guard:", main.trim_start_matches("game/"));
        assert_eq!(
            load(&[(main, &script.concat().replace("KEY", "inital"))]).unwrap_err(),
            [format!("{place} unknown key `inital`; did you mean `initial`?")]
        );
        let good = script.concat().replace("KEY", "initial");
        assert!(load(&[(main, &good)]).is_ok());
        assert_eq!(
            load(&[(main, &good), ("behaviours/guard.toml", GUARD)]).unwrap_err(),
            [format!("{place} there is already a behaviour `guard`, in behaviours/guard.toml")]
        );
    });
}
