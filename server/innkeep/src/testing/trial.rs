//! One run of one test: its game, its time limits, and what becomes of refusals and errors.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use innkeep_core::api::{Function, Stop};
use innkeep_core::config::{Name, ZoneConfig};
use innkeep_core::directory::Plan;
use innkeep_core::extension::Assets;
use innkeep_core::refusal::{Code, Refusal};
use innkeep_core::value::Value;
use innkeep_script::Source;
use innkeep_script::testing::{Bench, Call, Given, Kind, Thing};
use parking_lot::Mutex;
use rand::SeedableRng;
use rand::rngs::ChaCha12Rng;

use super::allowance::Allowance;
use super::calls;
use super::compare::Lists;
use super::game::Game;
use super::journal::Journal;
use super::outside::Outside;
use super::scratch::Disk;
use crate::folder::Scan;

/// How long a test may take outside `test.advance`.
const OWN_TIME: Duration = Duration::from_secs(10);

/// What all the tests of one `tests/` begin with.
pub struct Setting<'a> {
    pub scan: &'a Scan,
    /// Why the zone that they should run in is not there, if it is not.
    pub zone: Result<(Name, Arc<ZoneConfig>), String>,
    /// The extension that they test, unless they are a zone's.
    pub extension: Option<&'a Name>,
    pub assets: Assets,
    pub seed: u64,
    pub timeout: Duration,
}

/// Why a call did not return.
#[derive(Clone)]
pub enum Raised {
    /// A wrong use of the API, or an expectation that was not met.
    Error(String),
    Refused(Refusal),
    /// Errors in the game's scripts.
    Broke(Vec<String>),
    /// An action's error, which is none of the above.
    Foreign,
}

pub struct Trial<'a> {
    pub setting: &'a Setting<'a>,
    pub lists: Lists,
    pub zone: Result<(Name, Arc<ZoneConfig>), String>,
    /// Begins with the first call that needs it, so that a test can choose its zone and fill the store first.
    pub game: Option<Game>,
    /// What the test logged before that.
    pub prologue: Journal,
    /// Likewise the answers that it has set up.
    early_outside: Outside,
    pub disk: Arc<Mutex<Disk>>,
    /// The extensions that the test has edited.
    pub sources: BTreeMap<Name, Source>,
    pub reloads: u32,
    /// For the test's own `math.random`.
    pub rng: ChaCha12Rng,
    /// By the last call, for an expectation that it was made within.
    pub raised: Option<Raised>,
    /// Errors in the game's scripts that no expectation has taken. Catching one does not excuse it.
    pub unexpected: Vec<String>,
    /// Why the test was stopped.
    pub stopped: Option<String>,
    pub own_time: Allowance,
    whole_time: Allowance,
}

impl<'a> Trial<'a> {
    pub fn new(setting: &'a Setting<'a>, lists: Lists) -> Self {
        Self {
            setting,
            lists,
            zone: setting.zone.clone(),
            game: None,
            prologue: Journal::default(),
            early_outside: Outside::default(),
            disk: Arc::default(),
            sources: BTreeMap::new(),
            reloads: 0,
            rng: ChaCha12Rng::seed_from_u64(!setting.seed),
            raised: None,
            unexpected: Vec::new(),
            stopped: None,
            own_time: Allowance::new(OWN_TIME),
            whole_time: Allowance::new(setting.timeout),
        }
    }

    pub fn game(&mut self) -> Result<&mut Game, Raised> {
        let game = match self.game.take() {
            Some(game) => game,
            None => {
                let Setting { scan, seed, .. } = self.setting;
                let (name, config) = self.zone.clone()?;
                let config = ZoneConfig { maintenance: None, guests: true, ..(*config).clone() }.into();
                let plan = Plan { config, extensions: scan.extensions.clone() };
                let mut game = Game::start(name, plan, self.disk.clone(), *seed, self.whole_time.clone());
                game.journal = std::mem::take(&mut self.prologue);
                game.outside = std::mem::take(&mut self.early_outside);
                game.settle();
                game
            }
        };
        Ok(self.game.insert(game))
    }

    pub fn journal(&mut self) -> &mut Journal {
        self.game.as_mut().map_or(&mut self.prologue, |game| &mut game.journal)
    }

    pub fn outside(&mut self) -> &mut Outside {
        self.game.as_mut().map_or(&mut self.early_outside, |game| &mut game.outside)
    }

    pub fn clock(&self) -> Duration {
        self.game.as_ref().map_or(Duration::ZERO, |game| game.clock)
    }

    fn conclude<T>(&mut self, name: &str, outcome: Result<T, Raised>) -> Result<T, Stop> {
        let errors = self.journal().take_errors();
        if self.must_stop() {
            return Err(Stop::Ended);
        }
        self.unexpected.extend_from_slice(&errors);
        let outcome = if errors.is_empty() { outcome } else { Err(Raised::Broke(errors)) };
        self.raised = outcome.as_ref().err().cloned();
        outcome.map_err(|raised| match raised {
            Raised::Error(cause) => Stop::Error(format!("{name}: {cause}")),
            Raised::Foreign => Stop::Ended,
            raised => Stop::Error(raised.words()),
        })
    }
}

impl Bench for Trial<'_> {
    fn calls(&self) -> Vec<&'static Call> {
        calls::all().map(|entry| &entry.call).collect()
    }

    fn call(&mut self, call: &Call, this: Option<Thing>, mut args: Vec<Value>) -> Result<Given, Stop> {
        let is_it = |entry: &&calls::Entry| (entry.call.owner, entry.call.name) == (call.owner, call.name);
        let entry = calls::all().find(is_it).expect("the bindings have only these calls");
        let outcome =
            check(call, &mut args).map_err(Raised::Error).and_then(|()| (entry.run)(self, this, &args));
        self.conclude(&format!("{}.{}", call.owner.variable(), call.name), outcome)
    }

    fn script_call(&mut self, function: &Function, args: Vec<Value>) -> Result<Value, Stop> {
        let outcome = calls::of_scripts(self, function, args);
        self.conclude(function.name, outcome)
    }

    fn must_stop(&mut self) -> bool {
        let timeout = self.setting.timeout;
        if self.whole_time.is_spent() {
            let cause =
                || format!("the test was stopped after {timeout:?}; if it needs longer, give --timeout");
            self.stopped.get_or_insert_with(cause);
        } else if self.own_time.is_spent() {
            let cause = || {
                format!("the test was stopped after {OWN_TIME:?} outside `advance`; does it loop for ever?")
            };
            self.stopped.get_or_insert_with(cause);
        }
        self.stopped.is_some()
    }

    fn out_of_memory(&mut self) {
        self.stopped.get_or_insert_with(|| "the test ran out of memory".into());
    }
}

/// Leaves one argument for each parameter.
fn check(call: &Call, args: &mut Vec<Value>) -> Result<(), String> {
    let params = call.params.unwrap_or_default();
    if args.len() > params.len() {
        return Err(format!("takes at most {} arguments, not {}", params.len(), args.len()));
    }
    if let Some(missing) = params[args.len()..].iter().find(|param| !param.is_optional()) {
        return Err(format!("`{}` is missing", missing.name));
    }
    args.resize(params.len(), Value::Null);
    params.iter().zip(args).try_for_each(|(param, arg)| match (param.of, &*arg) {
        (Kind::Plain(of), _) => of.check(param.name, arg),
        (Kind::Patch, Value::Null | Value::Map(_)) | (Kind::Target, Value::Null | Value::Text(_)) => Ok(()),
        (Kind::Patch, _) => Err(format!("`{}` must be a map, not {}", param.name, arg.noun())),
        (Kind::Target, _) => {
            Err(format!("`{}` must be a room, a player or a name, not {}", param.name, arg.noun()))
        }
        _ => Ok(()),
    })
}

impl Raised {
    pub fn words(&self) -> String {
        match self {
            Self::Error(cause) => cause.clone(),
            Self::Refused(Refusal { code: Code(code), message }) => {
                format!("refused with `{code}`: {message}")
            }
            Self::Broke(errors) => {
                format!("the game had an error\n  {}", errors[..errors.len().min(3)].join("\n  "))
            }
            Self::Foreign => String::new(),
        }
    }
}

impl From<String> for Raised {
    fn from(cause: String) -> Self {
        Self::Error(cause)
    }
}

impl From<&str> for Raised {
    fn from(cause: &str) -> Self {
        Self::Error(cause.to_owned())
    }
}

impl From<Refusal> for Raised {
    fn from(refusal: Refusal) -> Self {
        Self::Refused(refusal)
    }
}
