//! An instance with a driver that writes down every call.

use std::collections::HashMap;
use std::sync::Arc;

use innkeep_behaviour::{Call, Cause, Driver, Event, Instance, Machine, Stop, Taken, check};
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};

use crate::notation::{parse, with_actions};

/// The first behaviour of the text.
#[track_caller]
pub fn machine(text: &str) -> Arc<Machine> {
    let definitions = with_actions(parse(text));
    let checked = check(&definitions, None);
    assert_eq!(checked.errors().next(), None, "{text}");
    checked.machines.get(&definitions[0].name).unwrap().clone()
}

pub struct Script {
    pub calls: Vec<String>,
    /// The `field` at each call.
    pub fields: Vec<String>,
    pub taken: Vec<String>,
    /// What each callback returns.
    pub senses: HashMap<&'static str, &'static str>,
    /// The guards that return true.
    pub truths: Vec<&'static str>,
    /// Used up before the generator is.
    pub rolls: Vec<f64>,
    pub random: ChaCha8Rng,
    /// Answers `Stop` to the call that makes this many.
    pub stop_at: Option<usize>,
}

impl Script {
    pub fn new(seed: u64) -> Self {
        let (calls, fields, taken, senses, truths, rolls) = Default::default();
        Self {
            calls,
            fields,
            taken,
            senses,
            truths,
            rolls,
            random: ChaCha8Rng::seed_from_u64(seed),
            stop_at: None,
        }
    }
}

impl Driver for Script {
    fn act(&mut self, call: Call<'_>) -> Result<(), Stop> {
        self.calls.push(call.function.name.to_string());
        self.fields.push(call.instance.field());
        if self.stop_at == Some(self.calls.len()) { Err(Stop) } else { Ok(()) }
    }

    fn guard(&mut self, call: Call<'_>) -> Result<bool, Stop> {
        self.act(call)?;
        Ok(self.truths.contains(&&*call.function.name))
    }

    fn sense(&mut self, call: Call<'_>, events: &mut Vec<Event>) -> Result<(), Stop> {
        self.act(call)?;
        events.extend(events_of(call.machine, self.senses.get(&*call.function.name).unwrap_or(&"")));
        Ok(())
    }

    fn roll(&mut self) -> f64 {
        self.calls.push("roll".into());
        if self.rolls.is_empty() { self.random.random() } else { self.rolls.remove(0) }
    }

    fn taken(&mut self, Taken { machine, from, to, transition, cause }: Taken<'_>) {
        let cause = match cause {
            Cause::Event(event) => format!("on {}", machine.event_name(event)),
            Cause::Interrupt(event) => format!("for {}", machine.event_name(event)),
            other => format!("{other:?}"),
        };
        let (from, to) = (machine.state_name(from), machine.state_name(to));
        self.taken.push(format!("{}: {from}>{to} {transition:?} {cause}", machine.name()));
    }
}

pub fn events_of(machine: &Machine, names: &str) -> Vec<Event> {
    names.split_whitespace().filter_map(|name| machine.event(name)).collect()
}

pub struct Npc {
    pub instance: Instance,
    pub script: Script,
    pub now_ms: u64,
}

impl Npc {
    /// Starts the first behaviour of the text, which must make exactly these calls.
    #[track_caller]
    pub fn start(text: &str, calls: &str) -> Self {
        let mut npc = Self { instance: Instance::new(&machine(text)), script: Script::new(1), now_ms: 0 };
        npc.instance.start(0, &mut npc.script).unwrap();
        assert_eq!(npc.calls(), calls);
        npc
    }

    pub fn at(&mut self, now_ms: u64) -> &mut Self {
        self.now_ms = now_ms;
        self
    }

    /// Takes a step with these events fired, which must make exactly these calls.
    #[track_caller]
    pub fn step(&mut self, fired: &str, calls: &str) -> &mut Self {
        assert_eq!(self.try_step(fired), Ok(()));
        assert_eq!(self.calls(), calls);
        self
    }

    pub fn try_step(&mut self, fired: &str) -> Result<(), Stop> {
        let mut events = events_of(self.instance.machine(), fired);
        let outcome = self.instance.step(self.now_ms, &mut events, &mut self.script);
        assert_eq!(events, []);
        outcome
    }

    #[track_caller]
    pub fn stop(&mut self, calls: &str) {
        self.instance.stop(&mut self.script).unwrap();
        assert_eq!(self.calls(), calls);
    }

    #[track_caller]
    pub fn shows(&mut self, field: &str) -> &mut Self {
        assert_eq!(self.instance.view().field(), field);
        self
    }

    /// Those since it was last asked.
    pub fn calls(&mut self) -> String {
        std::mem::take(&mut self.script.calls).join(" ")
    }
}
