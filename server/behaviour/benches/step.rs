//! The time of one step of each kind of machine, with functions that do nothing. Fails above 100 ns.

#[path = "../tests/behaviour/notation.rs"]
mod notation;

use std::hint::black_box;
use std::process::ExitCode;
use std::time::Instant;

use innkeep_behaviour::{Call, Driver, Event, Instance, Stop, Taken, check};
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};

const TARGET_NS: f64 = 100.0;
const INSTANCES: usize = 5000;
const TICKS: u64 = 2001;

const RING: &str = "a -> b events=x \n a -> c events=y \n b -> c events=x \n b -> d events=z
    c -> d events=x \n c -> a events=y \n d -> a events=x \n d -> b events=z";

fn kinds() -> [(&'static str, String); 7] {
    let plain = format!("\n a initial \n b \n c \n d \n {RING}");
    let stack = "\n a initial \n b priority=1 \n c priority=2 \n d
        a -> b stackable=x \n b -> c stackable=y \n a -> d events=z \n c -> d events=z \n d -> a events=x,y";
    [
        ("deterministic", plain.clone()),
        ("probabilistic", plain.replace("events=x", "events=x chance=35")),
        (
            "inertial",
            format!("\n a initial latency_ms=150 \n b latency_ms=250 \n c latency_ms=150 \n d \n {RING}"),
        ),
        (
            "guards and time-outs",
            plain.replace("events=y", "after_ms=300").replace("events=z", "guard=ready"),
        ),
        ("stack", stack.into()),
        ("concurrent", format!("max_active=2 \n a initial \n b \n c initial \n d \n {RING}")),
        (
            "nested",
            format!(
                "\n p initial machine=inner \n q \n p -> q events=z \n q -> p \n behaviour inner {plain}"
            ),
        ),
    ]
}

/// Raises one of three events in half the steps. Its draws are made beforehand, to time only the engine.
struct Script {
    events: Vec<Option<Event>>,
    rolls: Vec<f64>,
    next: usize,
    transitions: u64,
}

impl Script {
    /// Too many for the processor to learn their order.
    const DRAWS: usize = 1 << 16;

    fn draw(&mut self) -> usize {
        self.next = (self.next + 1) % Self::DRAWS;
        self.next
    }
}

impl Driver for Script {
    fn act(&mut self, call: Call<'_>) -> Result<(), Stop> {
        black_box(call.function);
        black_box(Ok(()))
    }

    fn guard(&mut self, _: Call<'_>) -> Result<bool, Stop> {
        Ok(self.roll() < 0.2)
    }

    fn sense(&mut self, _: Call<'_>, events: &mut Vec<Event>) -> Result<(), Stop> {
        let draw = self.draw();
        events.extend(self.events[draw]);
        Ok(())
    }

    fn roll(&mut self) -> f64 {
        let draw = self.draw();
        self.rolls[draw]
    }

    fn taken(&mut self, _: Taken<'_>) {
        self.transitions += 1;
    }
}

/// The time of a step in the median tick, and the transitions taken in a step.
fn measure(text: &str) -> (f64, f64) {
    let definitions =
        notation::with_actions(notation::parse(&format!("behaviour main callback=senses {text}")));
    let machines = check(&definitions, None).machines;
    let mut random = ChaCha8Rng::seed_from_u64(1);
    let events =
        (0..Script::DRAWS).map(|_| machines.event(["x", "y", "z"].get(random.random_range(0..6))?)).collect();
    let rolls = (0..Script::DRAWS).map(|_| random.random()).collect();
    let mut script = Script { events, rolls, next: 0, transitions: 0 };
    let mut instances = vec![Instance::new(machines.get("main").expect("a sound machine")); INSTANCES];
    let mut events = Vec::new();

    let mut times_ns = Vec::new();
    for tick in 0..TICKS {
        let start = Instant::now();
        for instance in &mut instances {
            instance.step(tick * 100, &mut events, &mut script).expect("the script never stops");
        }
        times_ns.push(start.elapsed().as_nanos() as f64 / INSTANCES as f64);
    }
    times_ns.sort_by(f64::total_cmp);
    (times_ns[times_ns.len() / 2], script.transitions as f64 / INSTANCES as f64 / TICKS as f64)
}

fn main() -> ExitCode {
    println!("{:<22}{:>10}{:>22}", "kind", "ns a step", "transitions a step");
    let mut outcome = ExitCode::SUCCESS;
    for (kind, text) in kinds() {
        let (step_ns, transitions) = measure(&text);
        println!("{kind:<22}{step_ns:>10.1}{transitions:>22.2}");
        if step_ns > TARGET_NS {
            eprintln!("{kind}: over the target of {TARGET_NS} ns");
            outcome = ExitCode::FAILURE;
        }
    }
    outcome
}
