//! The settings of a running server, which follow `innkeep.toml` as far as they can without a restart.

use std::sync::Arc;

use innkeep_core::fault::Fault;
use parking_lot::{Mutex, RwLock};
use serde::Deserialize;
use serde_json::json;
use tracing::{error, info, warn};

use super::flags::properties;
use super::{FILE, Flags, Settings};

#[derive(Clone)]
pub struct LiveSettings(Arc<Shared>);

struct Shared {
    flags: Flags,
    state: RwLock<State>,
    /// Held through a refresh, so that an older reading cannot overtake a newer one.
    on_change: Mutex<Listener>,
}

type Listener = Box<dyn Fn(&Settings) + Send>;

struct State {
    current: Arc<Settings>,
    /// By the last reading without faults.
    saved: Settings,
    faults: Vec<Fault>,
}

impl LiveSettings {
    pub fn new(flags: Flags, settings: Settings, on_change: impl Fn(&Settings) + Send + 'static) -> Self {
        let state = State { current: settings.clone().into(), saved: settings, faults: Vec::new() };
        Self(Arc::new(Shared { flags, state: state.into(), on_change: Mutex::new(Box::new(on_change)) }))
    }

    pub fn current(&self) -> Arc<Settings> {
        self.0.state.read().current.clone()
    }

    /// What the next start would have.
    pub fn saved(&self) -> Settings {
        self.0.state.read().saved.clone()
    }

    pub fn flags(&self) -> &Flags {
        &self.0.flags
    }

    /// What is wrong in the file now. The last good settings stay in force.
    pub fn faults(&self) -> Vec<Fault> {
        self.0.state.read().faults.clone()
    }

    /// The keys whose saved values wait for a restart.
    pub fn pending(&self) -> Vec<String> {
        let state = self.0.state.read();
        if *state.current == state.saved {
            return Vec::new();
        }
        let (current, saved) = (json!(*state.current), json!(state.saved));
        properties().into_iter().map(|(key, _)| key).filter(|key| current[key] != saved[key]).collect()
    }

    /// Reads the file again. Blocks.
    pub fn refresh(&self) {
        let on_change = self.0.on_change.lock();
        let loaded = Settings::load(&self.0.flags);
        let mut state = self.0.state.write();
        let saved = match loaded {
            Ok(saved) => saved,
            Err(faults) => {
                for fault in faults.iter().filter(|fault| !state.faults.contains(fault)) {
                    error!(file = fault.file, line = fault.line, "{}", fault.cause);
                }
                return state.faults = faults;
            }
        };
        state.faults.clear();
        if saved == state.saved {
            return;
        }
        let (running, mut next) = (json!(*state.current), json!(saved));
        for (key, _) in properties().iter().filter(|(_, schema)| schema["x-restart"] == true) {
            next[key] = running[key].clone();
        }
        let current = Arc::new(Settings::deserialize(next).expect("both parts are settings"));
        *state = State { current: current.clone(), saved, faults: Vec::new() };
        drop(state);
        on_change(&current);
        match self.pending().join(", ") {
            keys if keys.is_empty() => info!("loaded {FILE}"),
            keys => warn!("loaded {FILE}; these take a restart: {keys}"),
        }
    }
}
