//! Reads a definition from the XML of the GAI asset for Unity. What a machine's type does not use is left out,
//! with a warning unless it changes nothing.

use innkeep_behaviour::{Definition, Placed, State, Transition};
use roxmltree::Node;

use super::Format;
use super::xml_file::{Reader, children, decode, is_named, parse};
use crate::fault::Fault;

const KINDS: [(&str, Kind); 4] = [
    ("CLASSIC", Kind::Classic),
    ("INERTIAL", Kind::Inertial),
    ("STACK_BASED", Kind::Stack),
    ("CONCURRENT_STATES", Kind::Concurrent),
];
const ANSWERS: [(&str, bool); 4] = [("YES", true), ("NO", false), ("TRUE", true), ("FALSE", false)];
const EVENT_TYPES: [(&str, bool); 2] = [("BASIC", false), ("STACKABLE", true)];
const STATE_TAGS: [&str; 8] =
    ["S_Name", "S_Action", "S_inAction", "S_outAction", "S_Fsm", "S_Latency", "S_Priority", "S_Credits"];
const TRANSITION_TAGS: [&str; 6] =
    ["T_Name", "T_Origin", "T_Destination", "T_Action", "Probability", "Events"];

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Classic,
    Inertial,
    Stack,
    Concurrent,
}

struct Machine<'a> {
    xml: Reader<'a>,
    kind: Kind,
    has_chances: bool,
}

/// The definition, and warnings of what it leaves out.
pub(super) fn read(name: &str, file: &str, bytes: &[u8]) -> Result<(Definition, Vec<Fault>), Vec<Fault>> {
    let text = decode(file, bytes).map_err(|fault| vec![fault])?;
    let document = parse(file, &text).map_err(|fault| vec![fault])?;
    let (mut xml, root) = (Reader::new(file, &text), document.root_element());
    let line = xml.line(root);
    let Some(fsm) = xml.child(root, "Fsm").filter(|_| is_named(root, "FSM_Machine")) else {
        return Err(vec![Fault::new(
            file,
            line,
            "a behaviour in XML is an <FSM_Machine> that holds an <Fsm>",
        )]);
    };
    xml.expect(root, &["FSMtype", "FSMid", "Fsm"], &[]);
    xml.expect(fsm, &["Callback", "States", "Transitions"], &["MaxConcurrent"]);

    let kind = Some(xml.required(root, "FSMtype")).filter(|kind| !kind.value.is_empty());
    let kind = xml.keyword(kind, "<FSMtype>", &KINDS).unwrap_or(Kind::Classic);
    let has_chances = children(root, "FSMtype").next().and_then(|node| {
        xml.expect(node, &[], &["Probabilistic"]);
        xml.keyword(xml.attribute(node, "Probabilistic"), "Probabilistic", &ANSWERS)
    });
    let mut machine = Machine { xml, kind, has_chances: has_chances.unwrap_or(false) };

    let states = machine.list(fsm, "States", "State");
    let states: Vec<State> = states.into_iter().map(|node| machine.state(node)).collect();
    let transitions = machine.list(fsm, "Transitions", "Transition");
    let transitions = transitions.into_iter().filter_map(|node| machine.transition(node)).collect();
    let mut xml = machine.xml;
    let max_active = (kind == Kind::Concurrent).then(|| {
        let all = Placed { value: states.len() as i64, line: xml.line(fsm) };
        xml.whole(xml.attribute(fsm, "MaxConcurrent"), "MaxConcurrent").unwrap_or(all)
    });
    let definition = Definition {
        name: name.to_owned(),
        file: file.to_owned(),
        line,
        callback: xml.text(fsm, "Callback"),
        rate: None,
        field: None,
        max_active,
        states,
        transitions,
    };
    xml.faults.sort_by_key(|fault| fault.line);
    if xml.faults.is_empty() { Ok((definition, xml.warnings)) } else { Err(xml.faults) }
}

impl Machine<'_> {
    fn list<'n, 't>(&mut self, parent: Node<'n, 't>, tag: &str, item: &str) -> Vec<Node<'n, 't>> {
        let Some(list) = self.xml.child(parent, tag) else { return Vec::new() };
        self.xml.expect(list, &[item], &[]);
        children(list, item).collect()
    }

    fn state(&mut self, node: Node) -> State {
        let (xml, kind) = (&mut self.xml, self.kind);
        xml.expect(node, &STATE_TAGS, &["Initial"]);
        let initial = xml.keyword(xml.attribute(node, "Initial"), "Initial", &ANSWERS).unwrap_or(false);
        let latency = used_text(xml, node, ("S_Latency", "0"), kind == Kind::Inertial, "the type INERTIAL");
        let priority = used_text(xml, node, ("S_Priority", "0"), kind == Kind::Stack, "the type STACK_BASED");
        let credits = xml.text(node, "S_Credits").filter(|_| kind == Kind::Concurrent && initial);
        State {
            name: xml.required(node, "S_Name"),
            initial,
            action: xml.text(node, "S_Action"),
            on_enter: xml.text(node, "S_inAction"),
            on_exit: xml.text(node, "S_outAction"),
            latency_ms: xml.number(latency, "<S_Latency>"),
            priority: xml.whole(priority, "<S_Priority>"),
            credits: xml.whole(credits, "<S_Credits>"),
            machine: xml
                .text(node, "S_Fsm")
                .map(|path| Placed { value: stem_of(&path.value).into(), ..path }),
        }
    }

    /// `None` for one without events: here nothing opens it, while in our model it would always be open.
    fn transition(&mut self, node: Node) -> Option<Transition> {
        let listed = self.list(node, "Events", "Event");
        let xml = &mut self.xml;
        xml.expect(node, &TRANSITION_TAGS, &[]);
        let (mut events, mut stackable) = (Vec::new(), Vec::new());
        for event in listed {
            xml.expect(event, &["ID", "Type"], &[]);
            let event_type =
                used_text(xml, event, ("Type", "BASIC"), self.kind == Kind::Stack, "the type STACK_BASED");
            let is_stackable = xml.keyword(event_type, "<Type>", &EVENT_TYPES).unwrap_or(false);
            let names = if is_stackable { &mut stackable } else { &mut events };
            names.extend(xml.text(event, "ID").map(|id| id.value));
        }
        let chance = used_text(xml, node, ("Probability", "100"), self.has_chances, "Probabilistic=\"YES\"");
        let transition = Transition {
            line: xml.line(node),
            name: xml.text(node, "T_Name").map(|name| name.value),
            from: xml.required(node, "T_Origin"),
            to: xml.required(node, "T_Destination"),
            events,
            stackable,
            guard: None,
            after_ms: None,
            chance: xml.number(chance, "<Probability>"),
            action: xml.text(node, "T_Action"),
        };
        if transition.events.is_empty() && transition.stackable.is_empty() {
            xml.warn(transition.line, "this transition has no event, so it is never taken");
            return None;
        }
        Some(transition)
    }
}

/// The text of a tag that only some machines use. `plain` is the value that would change nothing.
fn used_text(
    xml: &mut Reader,
    parent: Node,
    (tag, plain): (&str, &str),
    is_used: bool,
    needs: &str,
) -> Option<Placed<String>> {
    let text = xml.text(parent, tag)?;
    if !is_used && !text.value.eq_ignore_ascii_case(plain) {
        xml.warn(text.line, format!("<{tag}> has no effect without {needs}"));
    }
    is_used.then_some(text)
}

/// The path is one of the author's Unity project, and only its last part says which behaviour is meant.
fn stem_of(path: &str) -> &str {
    let file_name = path.rsplit(['/', '\\']).next().unwrap_or(path);
    Format::split(file_name).map_or(file_name, |(stem, _)| stem)
}
