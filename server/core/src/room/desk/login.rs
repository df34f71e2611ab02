//! A login's way in: whose it is, whether it is banned, `on_login`, and what is stored of it.
//!
//! Nothing is written before the script has agreed, and then all of it in that handler's transaction.

use compact_str::format_compact;

use crate::community::accounts::{Claim, Method, no_account};
use crate::community::names::{folded, tidy};
use crate::community::{Office, Outcome, Penalty, Persona, Role, Snag};
use crate::extension::Slot;
use crate::id::{EntityId, Handle, UserId};
use crate::protocol::{Event, Outgoing};
use crate::refusal::{Code, Refusal};
use crate::room::{Arrival, Report, Room, Waiter, World};
use crate::value::{Text, Value};

pub(super) struct Entering {
    claim: Claim,
    /// The name of the account that this login makes.
    founds: Option<Text>,
}

struct Identity {
    name: Text,
    persona: Persona,
    profile: Option<Value>,
    is_new: bool,
}

/// Whether the user may be called so: it is nobody else's, online or not.
pub(crate) fn check_name(office: &mut Office, world: &World, user: UserId, name: &str) -> Outcome<()> {
    let is_another = |holder: Option<UserId>| holder.is_some_and(|holder| holder != user);
    match is_another(world.roll.get(&folded(name)).copied()) || is_another(office.account_named(name)?) {
        true => Err(Refusal::name_taken(name).into()),
        false => Ok(()),
    }
}

/// The number in a name such as the server gives.
fn number_in(name: &str) -> Option<u64> {
    let name = folded(name);
    ["guest ", "player "].iter().find_map(|word| name.strip_prefix(word)?.parse().ok())
}

pub(super) fn given_name(user: UserId) -> Text {
    format_compact!("Player {}", user.0)
}

pub(super) fn is_given(name: &str, user: UserId) -> bool {
    number_in(name) == Some(user.0)
}

/// As [`check_name`], for a name that the player has typed.
pub(super) fn check_chosen_name(
    office: &mut Office,
    world: &World,
    user: UserId,
    name: &str,
    is_account: bool,
) -> Outcome<()> {
    if !is_given(name, user) && world.zone.moderation.mask(name).is_some() {
        return Err(Code::BAD_WORDS.because("that name is not allowed here").into());
    }
    // Such names are kept for whoever has that number.
    if is_account && number_in(name).is_some_and(|number| number != user.0) {
        return Err(Refusal::name_taken(name).into());
    }
    check_name(office, world, user, name)
}

/// The persona as the store has it now, or else why the login cannot go on.
pub(super) fn reviewed(
    office: &mut Office,
    user: UserId,
    old: &Persona,
) -> Outcome<Result<Persona, Refusal>> {
    let mut persona =
        Persona { account_role: office.account(user)?.map(|account| account.role), ..old.clone() };
    if persona.account_role != old.account_role {
        let Some(role) = persona.account_role else { return Ok(Err(super::accounts::deleted())) };
        persona.role = role;
    }
    if persona.is_account() {
        persona.blocks = office.ties(user)?.blocked.into_iter().collect();
    }
    persona.muted_until = office.sanction_on(Penalty::Mute, user, &persona)?.map(|mute| mute.end());
    Ok(office
        .sanction_on(Penalty::Ban, user, &persona)?
        .map_or(Ok(persona), |ban| Err(ban.refusal(office.now))))
}

fn identify(office: &mut Office, world: &World, arrival: &Arrival) -> Outcome<Identity> {
    let Arrival { user, claim, .. } = arrival;
    let account = office.check_claim(*user, claim)?;
    let account_role = account.as_ref().map(|account| account.role);
    let role = claim.role.or(account_role).unwrap_or_default();
    let mut persona =
        reviewed(office, *user, &Persona { role, account_role, ..(*arrival.persona).clone() })??;
    let is_new = account.is_none() && (claim.method == Method::Register || claim.method.is_link());
    let name = match (&account, claim.method) {
        (None, Method::Recall) if arrival.persona.is_account() => return Err(no_account().into()),
        // They have registered since they were saved.
        (Some(account), Method::Recall) if !arrival.persona.is_account() => account.name.clone(),
        (_, Method::Recall) => arrival.name.clone(),
        (Some(account), _) => account.name.clone(),
        (None, Method::Password | Method::Token) => return Err(no_account().into()),
        (None, Method::Guest | Method::Register) => {
            check_chosen_name(office, world, *user, &arrival.name, is_new).map(|()| arrival.name.clone())?
        }
        (None, Method::Device | Method::Jwt | Method::Platform) => {
            let wish = claim.wish.as_deref().and_then(|wish| tidy(wish).ok());
            match wish.map(|wish| check_chosen_name(office, world, *user, &wish, true).map(|()| wish)) {
                None | Some(Err(Snag::Refused(_))) => given_name(*user),
                Some(checked) => checked?,
            }
        }
    };
    if is_new {
        (persona.role, persona.account_role) = (claim.role.unwrap_or(Role::Player), Some(Role::Player));
    }
    let profile = account.filter(|_| claim.method != Method::Recall).map(|account| account.profile);
    Ok(Identity { name, persona, profile, is_new })
}

/// Opens the account of one who was a guest until now.
pub(super) fn found_account(office: &mut Office, user: UserId, name: &str, persona: &Persona) -> Outcome<()> {
    office.open_account(user, name)?;
    office.carry_mute_over(user, name, &Persona { account_role: None, ..persona.clone() })?;
    if persona.blocks.is_empty() { Ok(()) } else { office.set_blocks(user, &persona.blocks) }
}

impl Room {
    pub(in crate::room) fn begin_login(&mut self, arrival: Arrival) {
        let user = arrival.user;
        let Identity { name, persona, profile, is_new } =
            match self.transact(|office, world| identify(office, world, &arrival)) {
                Ok(identity) => identity,
                Err(refusal) => return self.end_login(user, Err(refusal)),
            };
        if let Some(&holder) =
            self.world.roll.get(&folded(&name)).filter(|_| arrival.claim.method != Method::Recall)
        {
            self.unsent
                .reports
                .push(Report::End(holder, Code::REPLACED.because("your name belongs to an account")));
        }
        let arrival = Arrival { name: name.clone(), persona: persona.into(), ..arrival };
        self.world.add_member(&arrival);
        self.world.relabel(user);
        profile.into_iter().for_each(|profile| self.world.set_slot(&Slot::Profile(user), profile));
        self.desk.entering.insert(user, Entering { claim: arrival.claim, founds: is_new.then_some(name) });
        self.go_on_with_login(user, 0, "on_login", &[self.this(), Handle::User(user).into(), arrival.data]);
    }

    /// Runs `on_login`, or a handler that it has deferred to.
    pub(in crate::room) fn go_on_with_login(
        &mut self,
        user: UserId,
        deferrals: u8,
        function: &str,
        args: &[Value],
    ) {
        let set_waiting = |room: &mut Self, is_waiting| {
            room.world.member_mut(user).into_iter().for_each(|member| member.is_waiting = is_waiting);
        };
        set_waiting(self, false);
        self.world.calls.waiter = Some((Waiter::Login(user), deferrals));
        let (outcome, mut effects) = self.begin(function, args, None);
        if self.world.calls.waiter.take().is_none() && outcome.is_ok() {
            set_waiting(self, true);
            return self
                .finish(function, outcome, effects)
                .map_or_else(|refusal| self.end_login(user, Err(refusal)), drop);
        }
        let Some(Entering { claim, founds }) = self.desk.entering.remove(&user) else { return };
        let persona = self.world.persona(user).cloned().unwrap_or_default();
        let outcome = outcome.and_then(|_| {
            // A ban may have come while the login waited.
            if deferrals > 0 {
                let account_role = persona.account_role.filter(|_| founds.is_none());
                let so_far = Persona { account_role, ..(*persona).clone() };
                self.within(&mut effects, |office, _| Ok(reviewed(office, user, &so_far)??))?;
            }
            if !persona.is_account() {
                return Ok((None, Vec::new()));
            }
            let stored = self.within(&mut effects, |office, _| {
                founds.iter().try_for_each(|name| found_account(office, user, name, &persona))?;
                Ok((office.note_login(user, &claim, persona.address.clone())?, office.take_messages(user)?))
            })?;
            if founds.is_some() {
                self.also_run(&mut effects, "on_register", &[self.this(), Handle::User(user).into()])?;
            }
            Ok(stored)
        });
        let outcome = self.finish(function, outcome, effects).map(|(token, messages)| {
            self.world.new_tokens.extend(token.map(|token| (user, token)));
            let is_wanted = |message: &Value| {
                !message.get("from").get("id").parse().is_some_and(|it| persona.has_blocked(it))
            };
            for message in messages.into_iter().filter(is_wanted) {
                self.send_to(user, &Outgoing::new(Event::news("chat", message)));
            }
            self.announce(user, &persona);
        });
        self.end_login(user, outcome);
    }

    pub(in crate::room) fn end_login(&mut self, user: UserId, outcome: Result<(), Refusal>) {
        self.desk.entering.remove(&user);
        self.end_join(user, EntityId(self.world.entities.last_id), outcome);
    }

    /// For one who is no longer a member.
    pub(in crate::room) fn note_logout(&mut self, user: UserId, persona: &Persona) {
        self.desk.entering.remove(&user);
        if persona.is_account() && !persona.is_invisible {
            let now = self.world.now.utc.as_secs() as i64;
            // The account may have gone, and a store that fails has been logged.
            self.transact(|office, _| office.change_account(user, |account| account.last_seen = now)).ok();
            self.announce(user, persona);
        }
    }

    /// Gives a login the address that it has resumed from, and with it any sanction there.
    pub(super) fn locate(&mut self, user: UserId, address: Option<Text>) {
        if let Some(persona) = self.world.persona(user) {
            self.world.set_persona(user, None, Persona { address, ..(**persona).clone() }.into());
            self.review(vec![user]);
        }
    }

    /// Brings these members in line with the store, and ends the logins that it no longer allows.
    pub(in crate::room) fn review(&mut self, users: Vec<UserId>) {
        for user in users {
            let Some(mut old) = self.world.persona(user).map(|persona| (**persona).clone()) else { continue };
            let is_unborn = self.desk.entering.get(&user).is_some_and(|entering| entering.founds.is_some());
            let promised = old.account_role.take_if(|_| is_unborn);
            let found = self.transact(|office, _| {
                // A crash can take back a login's part in `register`, but not the account's.
                let founded = if old.is_account() { None } else { office.account(user)? };
                Ok(reviewed(office, user, &old)?.map(|new| (founded.map(|account| account.name), new)))
            });
            match found {
                Ok(Ok((name, new))) => self.world.set_persona(
                    user,
                    name,
                    Persona { account_role: new.account_role.or(promised), ..new }.into(),
                ),
                Ok(Err(refusal)) => self.unsent.reports.push(Report::End(user, refusal)),
                Err(_) => {}
            }
        }
    }
}
