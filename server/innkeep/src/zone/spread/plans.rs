//! The lead sends each zone's settings and scripts down the links, so a host has them before any order that needs them.

use std::sync::Arc;
use std::time::Duration;

use innkeep_core::config::{Limits, Name, Ranged, ZoneConfig};
use innkeep_core::directory::Plan;
use innkeep_core::extension::{Extension, Version};
use innkeep_core::replay::Files;
use innkeep_core::stored_struct;
use tracing::error;

use crate::cluster::{Message, NodeId};
use crate::folder;
use crate::replay::source_of;
use crate::zone::running::{State, dormant};
use crate::zone::{Zone, Zones};

/// A script that has loaded on the lead must not fail on a node that is busier, or knows of fewer zones.
const LOADING_MS: u32 = 10_000;
const LOADING_MB: u32 = 4096;

pub struct SharedPlan {
    zone: Name,
    clock: Duration,
    config: Arc<ZoneConfig>,
    /// Without the files of a version that the node has.
    extensions: Vec<(Name, Version, Option<Files>)>,
}

stored_struct!(SharedPlan { zone, clock, config, extensions });

impl Zone {
    /// For after each change of the directory's plan, and before its orders are carried out.
    pub(in crate::zone) fn share_plan(&self, state: &mut State) {
        let Some(cluster) = self.cluster() else { return };
        for node in cluster.members.nodes() {
            self.send_plan(state, node, cluster.members.get(node).is_some_and(|member| member.is_ready));
        }
        let extensions = state.directory.plan().extensions.iter();
        state.spread.shared = extensions.map(|(name, extension)| (name.clone(), extension.version)).collect();
    }

    fn send_plan(&self, state: &State, to: NodeId, has_the_last: bool) {
        let Some(cluster) = self.cluster().filter(|cluster| cluster.id != to) else { return };
        let Plan { config, extensions } = state.directory.plan();
        let extensions = extensions.iter().map(|(name, extension)| {
            let is_known = has_the_last && state.spread.shared.get(name) == Some(&extension.version);
            (name.clone(), extension.version, if is_known { None } else { self.archive.files(extension) })
        });
        let (zone, clock, config) = (self.name.clone(), self.clock.now(), config.clone());
        cluster.send(
            to,
            Message::Plan(SharedPlan { zone, clock, config, extensions: extensions.collect() }.into()),
        );
    }
}

impl Zones {
    /// For a node that has just joined.
    pub async fn share_plans_with(&self, node: NodeId) {
        let share = move |zones: &Self, _: &mut _| {
            zones.all().iter().for_each(|zone| zone.send_plan(&zone.state.lock(), node, false));
        };
        self.with_roster(share).await;
    }

    /// Blocks while it loads scripts.
    pub fn follow_plan(&self, SharedPlan { zone: name, clock, config, extensions }: SharedPlan) {
        let zone = self.get(&name);
        let running = zone.as_ref().map(|zone| zone.state.lock().directory.plan().extensions.clone());
        let known = [running.unwrap_or_default(), self.0.roster.lock().scan.extensions.clone()];
        let extensions = extensions.into_iter().filter_map(|(name, version, files)| {
            let same = known.iter().filter_map(|known| known.get(&name)).find(|it| it.version == version);
            Some((name, same.cloned().or_else(|| self.load(files?, config.limits))?))
        });
        let plan = Plan { extensions: extensions.collect(), config: config.clone() };
        match zone {
            Some(zone) => zone.state.lock().directory = dormant(&name, plan),
            None => self.add(Zone::new(&name, plan, self.0.facilities.clone())),
        }
        self.get(&name).inspect(|zone| zone.clock.catch_up(clock));
    }

    fn load(&self, files: Files, limits: Limits) -> Option<Arc<Extension>> {
        let source = Arc::new(source_of(files));
        let (handler_ms, script_memory_mb) = (Ranged(LOADING_MS), Ranged(LOADING_MB));
        let loaded = folder::load(&source, Limits { handler_ms, script_memory_mb, ..limits }).map(Arc::new);
        match &loaded {
            Ok(extension) => self.recorder().keep(extension, source),
            Err(faults) => {
                faults.iter().for_each(|it| error!(file = it.file, line = it.line, "{}", it.cause))
            }
        }
        loaded.ok()
    }
}
