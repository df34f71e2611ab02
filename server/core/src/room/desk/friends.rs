//! Friendships, blocks and presence, and whom a private message or an invitation may reach.

use super::text;
use crate::api::Recipients;
use crate::community::accounts::no_account;
use crate::community::{Office, Outcome, Persona, Tie, mention, to_value};
use crate::config::Circle;
use crate::id::UserId;
use crate::protocol::{Event, Op, Outgoing};
use crate::refusal::{Code, Refusal};
use crate::room::script::Returned;
use crate::room::{Room, World};
use crate::value::{Text, Value};

pub(super) fn tie_entry(user: UserId, name: Text, tie: Tie) -> Value {
    mention(user, name).with([("state", to_value(&tie))])
}

/// A user as their friends see them.
fn friend_entry(office: &mut Office, world: &World, user: UserId) -> Outcome<Value> {
    if let Some(member) =
        world.members.get(&user).filter(|member| member.is_present() && !member.persona.is_invisible)
    {
        let status = member.persona.status.clone().into();
        return Ok(mention(user, member.name.clone()).with([("online", true.into()), ("status", status)]));
    }
    let (name, last_seen) = office.account(user)?.map(|account| (account.name, account.last_seen)).unzip();
    Ok(mention(user, name).with([("online", false.into()), ("last_seen", last_seen.into())]))
}

/// `None` for a guest who has gone, or an account that has.
fn name_of(office: &mut Office, world: &World, user: UserId) -> Outcome<Option<Text>> {
    match world.members.get(&user) {
        Some(member) => Ok(Some(member.name.clone())),
        None => Ok(office.account(user)?.map(|account| account.name)),
    }
}

/// The reply to `friends`.
pub(super) fn lists(office: &mut Office, world: &World, user: UserId) -> Outcome<Value> {
    let ties = office.ties(user)?;
    let friends =
        ties.friends.iter().map(|&friend| friend_entry(office, world, friend)).collect::<Outcome<_>>()?;
    let mut reply = Value::map([("friends", Value::List(friends))]);
    for (key, users) in [("incoming", ties.incoming), ("outgoing", ties.outgoing), ("blocked", ties.blocked)]
    {
        let named = users.into_iter().map(|other| Ok(mention(other, name_of(office, world, other)?)));
        reply = reply.with([(key, Value::List(named.collect::<Outcome<_>>()?))]);
    }
    Ok(reply)
}

/// Sets a tie, and gives what each side is to be told, if it is a change.
fn tie(
    office: &mut Office,
    world: &World,
    user: UserId,
    other: UserId,
    tie: Tie,
) -> Outcome<Vec<(UserId, Value)>> {
    let sides =
        office.set_tie(user, other, tie)?.then_some([(user, other, tie), (other, user, tie.reversed())]);
    let news = |(to, about, tie)| {
        let entry = match tie {
            Tie::Friend => friend_entry(office, world, about)?,
            _ => mention(about, name_of(office, world, about)?),
        };
        Ok((to, entry.with([("state", to_value(&tie))])))
    };
    sides.into_iter().flatten().map(news).collect()
}

fn check_strangers(office: &mut Office, user: UserId, other: UserId) -> Outcome<()> {
    if user == other {
        return Err(Code::BAD_REQUEST.because("that is yourself").into());
    }
    office.existing_account(user).and(office.existing_account(other))?;
    if office.ties(other)?.blocked.contains(&user) {
        return Err(Refusal::blocked().into());
    }
    match office.ties(user)?.blocked.contains(&other) {
        true => Err(Code::DENIED.because("you have blocked that user").into()),
        false => Ok(()),
    }
}

impl Room {
    fn tell_of_ties(&mut self, news: Vec<(UserId, Value)>) {
        news.into_iter().for_each(|(user, entry)| self.tell(user, "friend", entry));
    }

    pub(super) fn add_friend(&mut self, user: UserId, fields: &Value) -> Result<Value, Refusal> {
        let (news, reply) = self.transact(|office, world| {
            let other = match (fields.get("user").parse(), fields.get("name").as_str()) {
                (Some(other), None) => other,
                (None, Some(name)) => office.account_named(name)?.ok_or_else(no_account)?,
                _ => {
                    return Err(Code::BAD_REQUEST
                        .because("`add_friend` takes either `user` or `name`")
                        .into());
                }
            };
            check_strangers(office, user, other)?;
            let is_mutual = matches!(office.ties(user)?.with(other), Tie::Incoming | Tie::Friend);
            let state = if is_mutual { Tie::Friend } else { Tie::Outgoing };
            let name = name_of(office, world, other)?.unwrap_or_default();
            Ok((tie(office, world, user, other, state)?, tie_entry(other, name, state)))
        })?;
        self.tell_of_ties(news);
        Ok(reply)
    }

    pub(super) fn befriend(&mut self, user: UserId, other: UserId) -> Result<(), Refusal> {
        let news = self.transact(|office, world| {
            check_strangers(office, user, other).and_then(|()| tie(office, world, user, other, Tie::Friend))
        });
        news.map(|news| self.tell_of_ties(news))
    }

    pub(super) fn end_tie(&mut self, user: UserId, other: UserId) -> Result<(), Refusal> {
        self.transact(|office, world| tie(office, world, user, other, Tie::None))
            .map(|news| self.tell_of_ties(news))
    }

    pub(super) fn block(&mut self, user: UserId, other: UserId, is_blocked: bool) -> Result<(), Refusal> {
        let mut persona =
            self.world.persona(user).map(|persona| (**persona).clone()).ok_or_else(Refusal::offline)?;
        let news = self.transact(|office, world| {
            persona.blocks.retain(|&blocked| blocked != other);
            if is_blocked {
                if other == user || name_of(office, world, other)?.is_none() {
                    return Err(Code::NOT_FOUND.because("there is no such other user").into());
                }
                make_room(office, world, &mut persona.blocks)?;
                persona.blocks.insert(persona.blocks.partition_point(|&blocked| blocked < other), other);
            }
            if persona.is_account() {
                office.set_blocks(user, &persona.blocks)?;
            }
            if is_blocked { tie(office, world, user, other, Tie::None) } else { Ok(Vec::new()) }
        })?;
        self.world.set_persona(user, None, persona.into());
        self.tell_of_ties(news);
        Ok(())
    }

    pub(super) fn set_presence(&mut self, user: UserId, fields: &Value) -> Result<(), Refusal> {
        let old = self.world.persona(user).cloned().ok_or_else(Refusal::offline)?;
        let mut persona = (*old).clone();
        if let Some(status) = fields.get("status").as_str().map(str::trim) {
            persona.status = (!status.is_empty()).then(|| status.into());
        }
        if let Value::Bool(is_invisible) = *fields.get("invisible") {
            persona.is_invisible = is_invisible;
        }
        let shows = persona != *old && !(persona.is_invisible && old.is_invisible);
        self.world.set_persona(user, None, persona.into());
        if shows {
            self.announce(user, &old);
        }
        Ok(())
    }

    /// Tells an account's friends how it stands.
    pub(super) fn announce(&mut self, user: UserId, persona: &Persona) {
        if !persona.is_account() {
            return;
        }
        let news = self
            .transact(|office, world| Ok((office.ties(user)?.friends, friend_entry(office, world, user)?)));
        if let Ok((friends, entry)) = news {
            self.send(
                &Recipients::Only(friends.into_iter().collect()),
                &Outgoing::new(Event::news("presence", entry)),
            );
        }
    }

    /// For one who is online.
    fn check_reach(&mut self, user: UserId, to: UserId, circle: Circle, what: &str) -> Result<(), Refusal> {
        if self.world.persona(to).is_some_and(|persona| persona.has_blocked(user)) {
            return Err(Refusal::blocked());
        }
        let is_exempt =
            to == user || self.world.persona(user).is_some_and(|persona| persona.role.moderates());
        match circle {
            _ if is_exempt => Ok(()),
            Circle::Anyone => Ok(()),
            Circle::Friends if self.transact(|office, _| office.ties(user))?.friends.contains(&to) => Ok(()),
            Circle::Friends => Err(Code::DENIED.because(format!("{what} are only for friends here"))),
            Circle::Nobody => Err(Code::DENIED.because(format!("there are no {what} here"))),
        }
    }

    pub(super) fn check_invitation(&mut self, user: UserId, to: UserId) -> Result<(), Refusal> {
        self.has_member(to).then_some(()).ok_or_else(Refusal::offline)?;
        self.check_reach(user, to, self.world.zone.friends.invitations, "invitations")
    }

    pub(in crate::room) fn whisper(
        &mut self,
        user: UserId,
        to: UserId,
        line: Text,
    ) -> Result<Returned, Refusal> {
        let is_online = self.has_member(to);
        let may_keep = self.world.zone.friends.kept_messages.0 > 0
            && self.world.persona(user).is_some_and(|it| it.is_account());
        if !(is_online || may_keep && self.transact(|office, _| office.ties(user))?.friends.contains(&to)) {
            return Err(Refusal::offline());
        }
        self.check_reach(user, to, self.world.zone.friends.private_messages, "private messages")?;
        let fields =
            self.ask_script(user, Op::Chat, Value::map([("to", to.into()), ("text", line.into())]))?;
        let (from, line) = (self.world.mention(user), Text::from(text(&fields, "text")));
        if !is_online {
            let message =
                Value::map([("to", to.into()), ("from", from.clone()), ("text", line.clone().into())]);
            self.transact(|office, _| office.keep_message(to, message))?;
        }
        let chat =
            Outgoing::from_handler(Event::Chat { room: None, to: Some(to), from, text: line }, !is_online);
        let recipients = if is_online && to != user { vec![user, to] } else { vec![user] };
        self.send(&Recipients::Only(recipients), &chat);
        Ok(Returned { value: Value::Null, used_store: !is_online })
    }
}

/// For one more, if need be by forgetting those who can never come back.
fn make_room(office: &mut Office, world: &World, blocks: &mut Vec<UserId>) -> Outcome<()> {
    let limit = office.zone.friends.max_blocks.as_usize();
    if blocks.len() >= limit {
        for user in std::mem::take(blocks) {
            blocks.extend(name_of(office, world, user)?.map(|_| user));
        }
    }
    let full = || Code::LIST_FULL.because(format!("you can block {limit} users at most"));
    Ok((blocks.len() < limit).then_some(()).ok_or_else(full)?)
}
