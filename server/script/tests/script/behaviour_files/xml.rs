//! GAI's XML, as it is written by hand.

use super::*;

fn changed(old: &str, new: &str) -> String {
    assert!(GUARD_XML.contains(old), "{old}");
    GUARD_XML.replace(old, new)
}

#[test]
fn case_comments_spaces_and_declarations_change_nothing() {
    let spellings = [
        changed("S_inAction", "S_InAction").replace("Initial=\"YES\"", "initial=' yes '"),
        GUARD_XML.to_lowercase(),
        changed(">watch<", ">\n\t watch\u{a0}<"),
        changed(">watch<", "><!-- first -->wa<!-- then -->tch <"),
        changed(">watch<", "><![CDATA[watch]]><"),
        changed("<S_Fsm></S_Fsm>", "<S_Fsm/>").replace("NULL", " null "),
        changed("utf-8", "utf-16"),
        format!("\n<!-- before all -->\n  {GUARD_XML}"),
        changed("xmlns:xsi", "xmlns"),
    ];
    spellings.iter().for_each(|text| assert_eq!(read("guard.xml", text), GUARD, "{text}"));
}

#[test]
fn a_declared_encoding_is_used_for_what_is_not_utf_8() {
    let latin = |text: String| text.replace("lunch", "déjeuner").chars().map(|c| c as u8).collect::<Vec<_>>();
    assert_eq!(read("guard.xml", latin(changed("utf-8", "ISO-8859-1"))), GUARD.replace("lunch", "déjeuner"));
    assert_eq!(
        read("guard.xml", latin(GUARD_XML.into())),
        "27: this is not UTF-8 text; save the file as UTF-8"
    );
}

#[test]
fn each_type_of_machine_takes_only_its_own_keys() {
    let machine = |kind: &str, most: &str| {
        let keys = "<S_Latency>500</S_Latency><S_Priority>4</S_Priority><S_Credits>2</S_Credits>";
        let xml = format!(
            "<FSM_Machine><FSMtype Probabilistic='NO'>{kind}</FSMtype><Fsm {most}><States>\
             <State Initial='YES'><S_Name>a</S_Name>{keys}</State><State><S_Name>b</S_Name>{keys}</State></States>\
             <Transitions><Transition><T_Origin>a</T_Origin><T_Destination>b</T_Destination>\
             <Probability>unused</Probability><Events><Event><ID>go</ID><Type>STACKABLE</Type></Event></Events>\
             </Transition></Transitions></Fsm></FSM_Machine>"
        );
        let toml = read("m.xml", xml).replace("[[transitions]]\nfrom = \"a\"\nto = \"b\"", "");
        toml.replace("[states.a]\ninitial = true", "[a]").split_whitespace().collect::<String>()
    };
    let cases = [
        ("CLASSIC", "MaxConcurrent='1'", r#"[a][states.b]events=["go"]"#),
        ("INERTIAL", "", r#"[a]latency_ms=500[states.b]latency_ms=500events=["go"]"#),
        ("STACK_BASED", "", r#"[a]priority=4[states.b]priority=4stackable=["go"]"#),
        ("CONCURRENT_STATES", "MaxConcurrent='1'", r#"max_active=1[a]credits=2[states.b]events=["go"]"#),
        ("CONCURRENT_STATES", "", r#"max_active=2[a]credits=2[states.b]events=["go"]"#),
    ];
    for (kind, most, expected) in cases {
        assert_eq!(machine(kind, most), expected);
    }
}

#[test]
fn a_nested_machine_is_found_by_the_last_part_of_its_path() {
    on_script_stack(|| {
        for path in [r"Assets\GAI\FSMs\Inner.xml", "../inner.XML", r"C:\My Game\inner.toml", "inner"] {
            let outer = changed("<S_Fsm>", &format!("<S_Fsm>{path}"));
            let files =
                [("main.lua", LUA), ("behaviours/outer.xml", &outer), ("behaviours/inner.toml", GUARD)];
            let behaviours = load(&files).unwrap().behaviours;
            assert_eq!(
                behaviours.definition("outer").unwrap().states[0].machine.as_ref().unwrap().value,
                "inner"
            );
        }
    });
}

#[test]
fn what_could_be_misread_is_a_fault_on_its_line() {
    let bomb = "<!DOCTYPE FSM_Machine [<!ENTITY a 'aaaa'><!ENTITY b '&a;&a;&a;'>]>\n<FSM_Machine ";
    let cases = [
        (changed("S_Action>", "S_Acton>"), "11: unknown tag <S_Acton>; did you mean `S_Action`?"),
        (changed("Initial=\"YES", "Inital=\"YES"), "9: unknown attribute `Inital`; did you mean `Initial`?"),
        (changed("\"NO\"", "\"maybe\""), "17: Initial must be one of YES, NO"),
        (changed("STACK_BASED", "STACK"), "4: <FSMtype> must be one of CLASSIC, "),
        (changed("STACKABLE", "STACKED"), "34: <Type> must be one of BASIC, STACKABLE"),
        (changed("35.5", "35,5"), "31: <Probability> must be a plain number such as 35 or 2.5"),
        (changed("35.5", "NaN"), "31: <Probability> must be a plain number"),
        (changed(">2<", ">2.5<"), "22: <S_Priority> must be a whole number, not 2.5"),
        (changed("<S_Name>dine</S_Name>", ""), "17: this <State> needs a <S_Name> with a value"),
        (changed("<S_Fsm></S_Fsm>", "<S_Action/>"), "14: there is a <S_Action> here already"),
        (changed("</Callback>", "</Calback>"), "7: this is not well-formed XML"),
        (changed("</FSM_Machine>", ""), "44: the file ends before its XML does"),
        (changed("<FSM_Machine ", bomb), "3: a behaviour cannot have a <!DOCTYPE>"),
        ("<Settings/>".into(), "1: a behaviour in XML is an <FSM_Machine> that holds an <Fsm>"),
        (format!("{}{}", "<a>".repeat(100_000), "</a>".repeat(100_000)), "1: "),
        (String::new(), "1: this is not well-formed XML"),
    ];
    for (text, expected) in cases {
        let found = read("guard.xml", text);
        assert!(found.starts_with(expected), "{expected}: {found}");
    }
}

#[test]
fn what_is_left_out_is_a_warning() {
    let text =
        changed("<S_Fsm></S_Fsm>", "<Author>Ann</Author>").replace("<Event><ID>alarm</ID></Event>", "");
    let written = Written::in_file("guard.xml", text.as_bytes());
    assert_eq!(
        Vec::from_iter(written.warnings.iter().map(ToString::to_string)),
        [
            "guard.xml:14: the unknown tag <Author> is passed over",
            "guard.xml:38: this transition has no event, so it is never taken"
        ]
    );
    assert_eq!(written.definition.unwrap().transitions.len(), 1);
}

#[test]
fn a_value_that_the_type_does_not_use_is_a_warning_unless_it_changes_nothing() {
    let warnings = |chance: u32, event: &str| {
        let text = format!(
            "<FSM_Machine><FSMtype>CLASSIC</FSMtype><Fsm><States><State Initial='YES'><S_Name>a</S_Name></State>\
             </States><Transitions><Transition><T_Origin>a</T_Origin><T_Destination>a</T_Destination>\
             <Probability>{chance}</Probability><Events><Event><ID>go</ID><Type>{event}</Type></Event></Events>\
             </Transition></Transitions></Fsm></FSM_Machine>"
        );
        Vec::from_iter(Written::in_file("m.xml", text.as_bytes()).warnings.iter().map(ToString::to_string))
    };
    assert_eq!(warnings(100, "basic"), [""; 0]);
    assert_eq!(warnings(35, "BASIC"), ["m.xml:1: <Probability> has no effect without Probabilistic=\"YES\""]);
    assert_eq!(warnings(100, "STACKABLE"), ["m.xml:1: <Type> has no effect without the type STACK_BASED"]);
}
