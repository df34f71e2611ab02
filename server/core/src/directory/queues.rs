//! Matchmaking queues: taking tickets, and opening a room for each match that `matching` finds.

use std::collections::{BTreeMap, HashMap};
use std::time::Duration;

use super::matching::{Entry, Match, Rules, find_matches};
use super::{Directory, Order, ZONE_ROOM};
use crate::community::mention;
use crate::config::{Name, QueueConfig};
use crate::id::UserId;
use crate::protocol::{Event, Outgoing};
use crate::refusal::{Code, Refusal, quoted};
use crate::room::Founding;
use crate::snapshot::codec::{encode, stored_struct};
use crate::value::Value;

const SEARCH_GAP: Duration = Duration::from_millis(200);

/// One player, or a party.
#[derive(Clone, Debug)]
pub struct Ticket {
    queue: Name,
    /// Each with their skill.
    players: Vec<(UserId, f64)>,
    properties: Value,
    since: Duration,
}

stored_struct!(Ticket { queue, players, properties, since });

#[derive(Default)]
pub(super) struct Queues {
    /// The oldest first.
    tickets: BTreeMap<u64, Ticket>,
    by_user: HashMap<UserId, u64>,
    last_number: u64,
    /// By queue, since the zone started: matches, their players, and how long those waited in all.
    made: BTreeMap<Name, (u64, u64, Duration)>,
    pub due: Option<Duration>,
}

/// For an operator.
#[derive(Default)]
pub struct QueueSummary {
    pub tickets: usize,
    pub players: usize,
    pub longest_wait: Duration,
    pub matches: u64,
    /// Of the players of those matches.
    pub mean_wait: Duration,
}

/// For an operator.
pub struct TicketSummary {
    pub users: Vec<UserId>,
    pub skill: f64,
    pub window: f64,
    pub properties: Value,
    pub waited: Duration,
}

impl Ticket {
    pub fn users(&self) -> impl Iterator<Item = UserId> {
        self.players.iter().map(|&(user, _)| user)
    }

    fn entry(&self, config: &QueueConfig, now: Duration) -> Entry {
        let (waited, size) = (now.saturating_sub(self.since), self.players.len());
        let window =
            f64::from(config.skill_window.0) + f64::from(config.widen_per_second.0) * waited.as_secs_f64();
        Entry {
            size,
            skill: self.players.iter().map(|&(_, skill)| skill).sum::<f64>() / size as f64,
            window: config.max_window.map_or(window, |most| window.min(most.0.into())),
            is_impatient: waited >= config.fill_seconds.as_seconds(),
        }
    }
}

impl Queues {
    pub fn insert(&mut self, ticket: Ticket, now: Duration) {
        self.last_number += 1;
        self.by_user.extend(ticket.users().map(|user| (user, self.last_number)));
        self.tickets.insert(self.last_number, ticket);
        self.due.get_or_insert(now + SEARCH_GAP);
    }

    fn remove(&mut self, number: u64) -> Option<Ticket> {
        let ticket = self.tickets.remove(&number)?;
        ticket.users().for_each(|user| _ = self.by_user.remove(&user));
        Some(ticket)
    }

    pub fn saved(&self) -> Vec<Ticket> {
        self.tickets.values().cloned().collect()
    }
}

impl Directory {
    fn queue_rules(&self, name: &str) -> Result<(Name, QueueConfig, Rules), Refusal> {
        let unknown = || Code::NOT_FOUND.because(format!("there is no queue {}", quoted(name)));
        let (name, config) = self.plan.config.queues.get_key_value(name).ok_or_else(unknown)?;
        let (_, room) = self.known_type(config.room_type.as_ref().unwrap_or(name))?;
        let full = config.full_size(room.max_users.as_usize());
        Ok((
            name.clone(),
            config.clone(),
            Rules { least: config.min_users.as_usize(), full, teams: config.teams.as_usize() },
        ))
    }

    pub(super) fn queue(&mut self, user: UserId, fields: &Value) -> Result<(), Refusal> {
        let (queue, config, rules) = self.queue_rules(fields.get("queue").as_str().unwrap_or_default())?;
        let (company, given) = (self.parties.led_by(user)?, fields.get("properties"));
        if company.len() > rules.largest_party() {
            return Err(Code::TOO_LARGE
                .because(format!("that queue takes parties of {} at most", rules.largest_party())));
        }
        let property =
            |key: &Name| given.get(key).as_i64().map_or_else(|| given.get(key).clone(), Value::Int);
        let properties = Value::map(config.match_on.iter().map(|key| (key.as_str(), property(key))));
        if config.match_on.iter().any(|key| given.get(key).is_null())
            || !given.is_null() && given.size() != properties.size()
        {
            let keys = config.match_on.iter().map(Name::as_str).collect::<Vec<_>>().join(", ");
            return Err(
                Code::BAD_REQUEST.because(format!("`properties` must have just these keys: [{keys}]"))
            );
        }
        let own_skill = |user| self.logins.get(&user)?.profile.get(config.skill.as_ref()?).as_f64();
        let skill = |user| {
            fields.get("skill").as_f64().or_else(|| own_skill(user)).unwrap_or(config.default_skill.0.into())
        };
        let players = company.into_iter().map(|user| (user, skill(user).clamp(-1e18, 1e18))).collect();
        let ticket = Ticket { queue, players, properties, since: self.clock };
        self.unqueue(user);
        self.tell_ticket(&ticket, "waiting", None);
        self.queues.insert(ticket, self.clock);
        Ok(())
    }

    pub(super) fn unqueue(&mut self, user: UserId) {
        if let Some(&number) = self.queues.by_user.get(&user) {
            self.end_ticket(number, "left", None);
        }
    }

    fn end_ticket(&mut self, number: u64, state: &str, why: Option<&Refusal>) {
        self.queues.remove(number).iter().for_each(|ticket| self.tell_ticket(ticket, state, why));
    }

    fn tell_ticket(&mut self, ticket: &Ticket, state: &str, why: Option<&Refusal>) {
        ticket.users().for_each(|user| self.tell_place(user, &ticket.queue, state, why));
    }

    pub(super) fn tell_place(&mut self, user: UserId, queue: &Name, state: &str, why: Option<&Refusal>) {
        let message = why.map(|why| why.message.as_str()).into();
        let fields = [("queue", queue.as_str().into()), ("state", state.into()), ("message", message)];
        self.send_news(user, "queue", Value::map(fields));
    }

    /// For `status`.
    pub(super) fn place_of(&self, user: UserId) -> Value {
        let entry = |ticket: &Ticket| {
            let seconds = Value::Int(self.clock.saturating_sub(ticket.since).as_secs() as i64);
            Value::map([("queue", ticket.queue.as_str().into()), ("seconds", seconds)])
        };
        self.queues.by_user.get(&user).map(|number| entry(&self.queues.tickets[number])).into()
    }

    pub fn queue_summary(&self, queue: &Name) -> QueueSummary {
        let (matches, players, waited) = self.queues.made.get(queue).copied().unwrap_or_default();
        let mut summary =
            QueueSummary { matches, mean_wait: waited.div_f64(players.max(1) as f64), ..Default::default() };
        for ticket in self.tickets(queue) {
            summary.tickets += 1;
            summary.players += ticket.players.len();
            summary.longest_wait = summary.longest_wait.max(self.clock.saturating_sub(ticket.since));
        }
        summary
    }

    /// The oldest first.
    pub fn tickets(&self, queue: &Name) -> impl Iterator<Item = &Ticket> {
        self.queues.tickets.values().filter(move |ticket| ticket.queue == *queue)
    }

    pub fn ticket_summary(&self, ticket: &Ticket, config: &QueueConfig) -> TicketSummary {
        let Entry { skill, window, .. } = ticket.entry(config, self.clock);
        let (users, waited) = (ticket.users().collect(), self.clock.saturating_sub(ticket.since));
        TicketSummary { users, skill, window, properties: ticket.properties.clone(), waited }
    }

    pub fn queue_of(&self, user: UserId) -> Option<&Name> {
        self.queues.by_user.get(&user).map(|number| &self.queues.tickets[number].queue)
    }

    pub fn party_count(&self) -> usize {
        self.parties.count()
    }

    pub(super) fn search_queues(&mut self) {
        let mut pools = BTreeMap::<(Name, Vec<u8>), Vec<u64>>::new();
        for (&number, ticket) in &self.queues.tickets {
            pools.entry((ticket.queue.clone(), encode(&ticket.properties))).or_default().push(number);
        }
        for ((queue, _), numbers) in pools {
            match self.queue_rules(&queue) {
                Ok((_, config, rules)) => self.search_pool(numbers, &config, rules),
                Err(refusal) => {
                    numbers.into_iter().for_each(|number| self.end_ticket(number, "failed", Some(&refusal)))
                }
            }
        }
        self.queues.due = (!self.queues.tickets.is_empty()).then_some(self.clock + SEARCH_GAP);
    }

    fn search_pool(&mut self, numbers: Vec<u64>, config: &QueueConfig, rules: Rules) {
        let is_here =
            |user| self.logins.get(&user).is_some_and(|login| login.is_online() && login.is_connected());
        let ready: Vec<_> = numbers
            .iter()
            .copied()
            .filter(|number| self.queues.tickets[number].users().all(is_here))
            .collect();
        let entries: Vec<_> =
            ready.iter().map(|number| self.queues.tickets[number].entry(config, self.clock)).collect();
        for found in find_matches(&entries, rules) {
            self.start_match(&ready, found, config);
        }
        let Some(limit) = config.timeout_seconds.map(|limit| limit.as_seconds()) else { return };
        for number in numbers {
            if self.queues.tickets.get(&number).is_some_and(|ticket| self.clock >= ticket.since + limit) {
                self.end_ticket(number, "timeout", None);
            }
        }
    }

    fn start_match(&mut self, numbers: &[u64], found: Match, config: &QueueConfig) {
        let taken =
            found.into_iter().filter_map(|(index, team)| Some((self.queues.remove(numbers[index])?, team)));
        let tickets: Vec<(Ticket, Option<u32>)> = taken.collect();
        let Some((Ticket { queue, properties, .. }, _)) = tickets.first() else { return };
        let players = || {
            tickets
                .iter()
                .flat_map(|(ticket, team)| ticket.players.iter().map(|&(user, skill)| (user, skill, *team)))
        };
        let entry = |(user, skill, team): (UserId, f64, Option<u32>)| {
            let rest =
                [("team", team.into()), ("skill", Value::number(skill)), ("party", self.parties.id_of(user))];
            mention(user, self.logins.get(&user).map(|login| login.name.clone())).with(rest)
        };
        let told = Value::map([("queue", queue.as_str().into()), ("roster", players().map(entry).collect())]);
        let data = told.clone().with([("properties", properties.clone())]);
        let opened = self.known_type(config.room_type.as_ref().unwrap_or(queue)).and_then(|room_type| {
            self.open_of_type(
                room_type,
                Value::empty_map(),
                data,
                Founding { is_locked: true, ..Founding::default() },
            )
        });
        let room = match opened {
            Ok(room) => room,
            Err(refusal) => {
                return tickets
                    .iter()
                    .for_each(|(ticket, _)| self.tell_ticket(ticket, "failed", Some(&refusal)));
            }
        };
        let (matches, count, waited) = self.queues.made.entry(queue.clone()).or_default();
        *matches += 1;
        for (ticket, _) in &tickets {
            *count += ticket.players.len() as u64;
            *waited += self.clock.saturating_sub(ticket.since) * ticket.players.len() as u32;
        }
        let news = Event::news("queue", told.with([("state", "matched".into()), ("room", room.into())]));
        let (users, mut teams) =
            (Vec::from_iter(players().map(|(user, ..)| user)), players().map(|(.., team)| team));
        self.orders.push_back(Order::Share(users.clone(), Outgoing::new(news)));
        self.usher(room, ZONE_ROOM, &users, |join| {
            (join.team, join.queue) = (teams.next().flatten().into(), Some(queue.clone()));
        });
    }
}
