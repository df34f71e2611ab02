//! Kicks, mutes, bans and reports, and who may act on whom.

use compact_str::ToCompactString;

use super::{Actor, named_user, text};
use crate::community::address::Network;
use crate::community::{Complaint, Office, Outcome, Penalty, Role, Sanction};
use crate::id::UserId;
use crate::refusal::{Code, Refusal};
use crate::room::{Report, Room, World};
use crate::value::{Text, Value};

const REPORTING_RATE: (f64, f64) = (1.0 / 60.0, 10.0);

pub(super) struct Target {
    name: Text,
    role: Role,
    is_account: bool,
    /// Where they last came from, unless that is exempt.
    network: Option<Network>,
}

fn find(office: &mut Office, world: &World, user: UserId) -> Outcome<Option<Target>> {
    let (account, member) = (office.account(user)?, world.members.get(&user));
    let name = member.map(|member| &member.name).or(account.as_ref().map(|account| &account.name));
    let Some(name) = name.cloned() else { return Ok(None) };
    let address = match member.and_then(|member| member.persona.address.clone()) {
        None => office.visits(user)?.into_iter().find_map(|visit| visit.address),
        address => address,
    };
    Ok(Some(Target {
        name,
        role: member
            .map(|member| member.persona.role)
            .max(account.as_ref().map(|it| it.role))
            .unwrap_or_default(),
        is_account: account.is_some(),
        network: address
            .and_then(|address| address.parse::<Network>().ok()?.unless_exempt(&office.zone.moderation)),
    }))
}

fn no_user() -> Refusal {
    Code::NOT_FOUND.because("that user is not logged in, and has no account")
}

fn subjects(fields: &Value) -> Result<(Option<UserId>, Option<Network>), Refusal> {
    match (fields.get("user").parse(), fields.get("address").parse()) {
        (None, None) => Err(Code::BAD_REQUEST.because("give a `user` or an `address`")),
        subjects => Ok(subjects),
    }
}

impl Actor {
    fn check_above(&self, target: &Target) -> Result<(), Refusal> {
        let is_above = self.player.is_none_or(|(_, role)| role > target.role);
        is_above.then_some(()).ok_or_else(|| Code::DENIED.because("you can act only on a lower role"))
    }

    pub(super) fn target(&self, office: &mut Office, world: &World, user: UserId) -> Outcome<Target> {
        let target = find(office, world, user)?.ok_or_else(no_user)?;
        Ok(self.check_above(&target).map(|()| target)?)
    }

    /// For lifting what may be on a guest who has gone.
    fn check_above_any(&self, office: &mut Office, world: &World, user: UserId) -> Outcome<()> {
        Ok(find(office, world, user)?.map_or(Ok(()), |target| self.check_above(&target))?)
    }
}

impl Room {
    pub(super) fn kick(&mut self, actor: &Actor, fields: &Value) -> Result<(), Refusal> {
        let user = Some(named_user(fields, "user")?)
            .filter(|&user| self.has_member(user))
            .ok_or_else(Refusal::offline)?;
        self.transact(|office, world| actor.target(office, world, user))?;
        self.unsent
            .reports
            .push(Report::Kick(user, fields.get("reason").as_text().filter(|reason| !reason.is_empty())));
        Ok(())
    }

    pub(super) fn impose(&mut self, actor: &Actor, kind: Penalty, fields: &Value) -> Result<Value, Refusal> {
        let (user, network) = subjects(fields)?;
        let made = self.transact(|office, world| {
            let target = user.map(|user| actor.target(office, world, user)).transpose()?;
            let blank = Sanction {
                kind,
                user: None,
                name: target.as_ref().map(|target| target.name.clone()),
                address: None,
                guests_only: false,
                reason: fields.get("reason").as_text().filter(|reason| !reason.is_empty()),
                by: actor.name.clone(),
                at: office.now,
                expires: fields.get("seconds").as_i64().map(|seconds| office.now + seconds),
                companions: Vec::new(),
            };
            let with_address = fields.get("with_address").is_true();
            let own = target.filter(|it| with_address || !it.is_account).and_then(|it| it.network);
            let own = own.filter(|&own| Some(own) != network).map(|own| (own, !with_address));
            let on_address = |(network, guests_only): (Network, bool)| Sanction {
                address: Some(network.to_compact_string()),
                guests_only,
                ..blank.clone()
            };
            let mut made = Vec::from_iter(network.map(|it| on_address((it, false))));
            if let Some((own, user)) = own.map(on_address).zip(user)
                && !office.cuts_short(&own, user)?
            {
                made.push(own);
            }
            if user.is_some() {
                made.insert(
                    0,
                    Sanction { user, companions: made.iter().map(Sanction::key).collect(), ..blank },
                );
            }
            made.iter().try_for_each(|sanction| office.impose(sanction)).map(|()| made)
        })?;
        self.review_subjects(&made);
        Ok(made.iter().map(Sanction::entry).collect())
    }

    pub(super) fn lift(&mut self, actor: &Actor, kind: Penalty, fields: &Value) -> Result<(), Refusal> {
        let (user, network) = subjects(fields)?;
        let lifted = self.transact(|office, world| {
            user.iter().try_for_each(|&user| actor.check_above_any(office, world, user))?;
            office.lift(kind, user, network)
        });
        lifted.map(|lifted| self.review_subjects(&lifted))
    }

    fn review_subjects(&mut self, sanctions: &[Sanction]) {
        let networks: Vec<Network> =
            sanctions.iter().filter_map(|it| it.address.as_ref()?.parse().ok()).collect();
        let mut users: Vec<_> = sanctions.iter().filter_map(|sanction| sanction.user).collect();
        for (&user, member) in self.world.members.iter().filter(|_| !networks.is_empty()) {
            let network = member.persona.network(&self.world.zone.moderation);
            users.extend(network.filter(|network| networks.contains(network)).map(|_| user));
        }
        self.review(users);
    }

    pub(super) fn report(&mut self, actor: &Actor, fields: &Value) -> Result<(), Refusal> {
        let (user, from) = (named_user(fields, "user")?, actor.player.map(|(from, _)| from));
        if from == Some(user) {
            return Err(Code::BAD_REQUEST.because("that is yourself"));
        }
        from.iter().try_for_each(|&from| self.check_rate(from, "reports", REPORTING_RATE))?;
        let guest = from.and_then(|from| self.world.persona(from)).filter(|persona| !persona.is_account());
        let network = guest.and_then(|guest| guest.network(&self.world.zone.moderation));
        let reporter = network.map(|it| it.to_compact_string()).or(from.map(|it| it.to_compact_string()));
        let (reporters, earns_mute) = self.transact(|office, world| {
            let target = find(office, world, user)?.ok_or_else(no_user)?;
            let (reporter, from_name) = (reporter.unwrap_or_else(|| actor.name.clone()), actor.name.clone());
            let complaint = Complaint {
                reporter,
                from,
                from_name,
                reason: text(fields, "reason").into(),
                at: office.now,
            };
            let (reporters, is_new) = office.file_report(user, &target.name, complaint)?;
            let is_enough =
                office.zone.moderation.reports_to_mute.is_some_and(|least| reporters >= least.as_usize());
            // A mute that is in force may be longer.
            let is_muted = office.sanction_on(Penalty::Mute, user, &Default::default())?.is_some();
            Ok((reporters, is_new && is_enough && !is_muted && !target.role.moderates()))
        })?;
        if earns_mute {
            let seconds = i64::from(self.world.zone.moderation.report_mute_minutes.0) * 60;
            let reason = format!("reported by {reporters} players");
            let mute = Value::map([
                ("user", user.into()),
                ("reason", reason.as_str().into()),
                ("seconds", seconds.into()),
            ]);
            self.impose(&Actor { player: None, name: "reports".into() }, Penalty::Mute, &mute)?;
        }
        if from.is_some() {
            self.notify("on_report", &[self.this(), user.into(), Value::count(reporters)]);
        }
        Ok(())
    }

    pub(super) fn dismiss_reports(&mut self, actor: &Actor, user: UserId) -> Result<(), Refusal> {
        self.transact(|office, world| {
            actor.check_above_any(office, world, user).and_then(|()| office.dismiss_reports(user))
        })
    }
}
