//! What a new plan would do to players' rights, queues and leaderboards.

use super::{Directory, Effects, Plan, Severity, changes, count, if_felt};
use crate::community::Role;
use crate::protocol::Op;

fn ticked<T: std::fmt::Display>(names: impl IntoIterator<Item = T>) -> String {
    names.into_iter().map(|name| format!("`{name}`")).collect::<Vec<_>>().join(", ")
}

impl Directory {
    pub(super) fn on_roles(&self, plan: &Plan, effects: &mut Effects) {
        for role in Role::ALL {
            let (old, new) = (self.plan.config.roles.allowed(role), plan.config.roles.allowed(role));
            let holders = self.logins.values().filter(|login| login.persona.role == role).count();
            let ways = [
                ("loses", old, new, if_felt(holders, Severity::Warning)),
                ("gains", new, old, Severity::Note),
            ];
            for (verb, with, without, severity) in ways {
                let ops = Op::ALL.iter().filter(|&&op| with.contains(op) && !without.contains(op));
                let (ops, role, holders) =
                    (ticked(ops.map(|op| op.name())), role.name(), count(holders, "player"));
                if !ops.is_empty() {
                    effects
                        .add(severity, format!("The role `{role}` {verb} {ops} at once ({holders} online)."));
                }
            }
        }
    }

    pub(super) fn on_queues(&self, plan: &Plan, effects: &mut Effects) {
        for (name, old) in &self.plan.config.queues {
            let players = self.queue_summary(name).players;
            let subject = format!("The queue `{name}`, with {} waiting,", count(players, "player"));
            match plan.config.queues.get(name) {
                None => effects.add(if_felt(players, Severity::Warning), format!("{subject} ends.")),
                Some(new) if new == old => {}
                Some(new) => {
                    let keys = ticked(changes(old, new).into_iter().map(|(key, ..)| key));
                    effects.add(Severity::Note, format!("{subject} takes the new {keys}."));
                }
            }
        }
    }

    pub(super) fn on_leaderboards(&self, plan: &Plan, effects: &mut Effects) {
        for (name, old) in &self.plan.config.leaderboards {
            let mut warn =
                |what: &str| effects.add(Severity::Warning, format!("The leaderboard `{name}` {what}."));
            let Some(new) = plan.config.leaderboards.get(name) else {
                warn("can no longer be read or submitted to. Its scores stay stored, under its name");
                continue;
            };
            if new.reset != old.reset {
                warn("starts afresh. Changing `reset` back finds its scores again");
            }
            if new.order != old.order {
                warn("is turned over, so that its last score comes first");
            }
            if new.keep_periods.0 < old.keep_periods.0 {
                warn("keeps fewer past periods, and deletes the older ones as scores come in");
            }
        }
    }

    /// The tables whose keys only count for what players and scripts do next.
    pub(super) fn on_rules(&self, plan: &Plan, effects: &mut Effects) {
        let (old, new) = (&self.plan.config, &plan.config);
        let tables = [
            ("accounts", old.accounts != new.accounts),
            ("friends", old.friends != new.friends),
            ("moderation", old.moderation != new.moderation),
            ("hosts", old.hosts != new.hosts),
            ("web", old.web != new.web),
        ];
        for (table, _) in tables.into_iter().filter(|&(_, differs)| differs) {
            effects.add(Severity::Note, format!("The new `{table}` keys apply from the next request on."));
        }
    }
}
