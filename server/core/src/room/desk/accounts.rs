//! What players and operators do to an account. The driver has put hashes in the place of passwords.

use super::login::{check_chosen_name, found_account, given_name, is_given};
use super::{Actor, friends, named_user, text};
use crate::api::Effects;
use crate::community::accounts::Method;
use crate::community::names::tidy;
use crate::community::{Penalty, Persona, Role, Tie, to_value};
use crate::extension::Slot;
use crate::id::{Handle, UserId};
use crate::refusal::{Code, Refusal};
use crate::room::{Report, Room};
use crate::value::{Export, Value, merge};

/// What `set_profile` can grow a profile to, since every room and search has to carry it.
const MAX_PROFILE_BYTES: usize = 64 << 10;

pub(super) fn deleted() -> Refusal {
    Code::ACCOUNT_DELETED.because("this account has been deleted")
}

fn merged(mut profile: Value, patch: &Value, limit: usize) -> Result<Value, Refusal> {
    let allowed = limit.max(profile.size());
    merge(&mut profile, patch);
    let too_large =
        || Code::TOO_LARGE.because(format!("that would make the profile larger than {limit} bytes"));
    (profile.size() <= allowed).then_some(profile).ok_or_else(too_large)
}

impl Room {
    /// `fields` may have `name`, `new_hash` with `token`, and `link`.
    pub(super) fn register(&mut self, user: UserId, fields: &Value) -> Result<Value, Refusal> {
        let member = self.world.member(user).map_err(|_| Refusal::offline())?;
        let (old_name, old) = (member.name.clone(), member.persona.clone());
        let (hash, link) = (fields.get("new_hash").as_str(), fields.get("link").as_str());
        let wish = fields.get("name").as_str().map(tidy).transpose()?;
        let unnamed = !old.is_account() && is_given(&old_name, user);
        let name = wish.clone().unwrap_or_else(|| if unnamed { given_name(user) } else { old_name.clone() });
        let mut effects = Effects::default();
        let token = self.within(&mut effects, |office, world| {
            match office.account(user)? {
                None => {
                    check_chosen_name(office, world, user, &name, true)?;
                    found_account(office, user, &name, &old)?;
                    office.note_visit(user, Method::Register, old.address.clone())?;
                    if world.zone.accounts.client_profile {
                        let profile = world.members[&user].profile.get().clone();
                        office.change_account(user, |account| account.profile = profile)?;
                    }
                }
                Some(account) if account.has_password && (hash.is_some() || wish.is_some()) => {
                    return Err(Code::DENIED
                        .because("this account has a name and password; see `change_password`")
                        .into());
                }
                Some(_) if wish.is_some() && hash.is_none() => {
                    return Err(Code::BAD_REQUEST
                        .because("an account takes a new `name` only with its first `password`")
                        .into());
                }
                Some(_) if wish.is_some() => {
                    check_chosen_name(office, world, user, &name, true)
                        .and_then(|()| office.rename_account(user, &name))?;
                }
                Some(_) => {}
            }
            link.iter().try_for_each(|link| office.add_link(user, link))?;
            hash.map(|hash| {
                office.set_password(user, hash).and_then(|()| office.issue_token(user, text(fields, "token")))
            })
            .transpose()
        });
        let outcome = token.and_then(|token| {
            let (role, account_role) = (old.role.max(Role::Player), old.account_role.or(Some(Role::Player)));
            let role = if old.is_account() { old.role } else { role };
            self.world.set_persona(user, Some(name), Persona { role, account_role, ..(*old).clone() }.into());
            if !old.is_account() {
                self.also_run(&mut effects, "on_register", &[self.this(), Handle::User(user).into()])?;
            }
            Ok(token)
        });
        let token = self.finish("on_register", outcome, effects);
        let token = token.inspect_err(|_| self.world.set_persona(user, Some(old_name), old))?;
        Ok(self.world.welcome(user).with([("token", token.into())]))
    }

    /// `fields` has the `hash` that was checked, `new_hash` and `token`.
    pub(super) fn change_password(&mut self, user: UserId, fields: &Value) -> Result<Value, Refusal> {
        self.transact(|office, _| {
            office.check_password(user, Some(text(fields, "hash")))?;
            office.set_password(user, text(fields, "new_hash"))?;
            Ok(Value::map([("token", office.issue_token(user, text(fields, "token"))?.into())]))
        })
    }

    pub(super) fn login_history(&mut self, actor: &Actor, user: UserId) -> Result<Value, Refusal> {
        let is_own = actor.player.is_some_and(|(own, _)| own == user);
        if !is_own && actor.player.is_some_and(|(_, role)| !role.moderates()) {
            return Err(Code::DENIED.because("only a moderator may see another's logins"));
        }
        self.transact(|office, world| {
            if !is_own {
                actor.target(office, world, user)?;
            }
            Ok(to_value(&office.visits(user)?))
        })
    }

    pub(super) fn export_account(&mut self, user: UserId) -> Result<Value, Refusal> {
        let own = self.transact(|office, world| {
            Ok(Value::map([
                ("account", office.existing_account(user)?.entry(user)),
                ("friends", friends::lists(office, world, user)?),
                ("logins", to_value(&office.visits(user)?)),
                ("scores", office.scores_of(user)?),
                ("messages", Value::List(office.messages(user)?)),
                ("sanctions", office.sanctions_of(user)?),
            ]))
        })?;
        let game = self.run("on_export", &[self.this(), user.into()], Some(Export::strict()))?;
        Ok(own.with([("game", game.value)]))
    }

    /// `fields` has the `hash` that was checked, if the account has one.
    pub(super) fn delete_account(
        &mut self,
        actor: &Actor,
        user: UserId,
        fields: &Value,
    ) -> Result<(), Refusal> {
        let name = self.transact(|office, _| {
            let name = office.existing_account(user)?.name;
            if actor.player.is_some() {
                office.check_password(user, fields.get("hash").as_str())?;
                // Or the same JWT or platform identity would come back as a new account, without the mute.
                if office.sanction_on(Penalty::Mute, user, &Persona::default())?.is_some() {
                    return Err(Code::MUTED.because("only an operator can delete a muted account").into());
                }
            }
            Ok(name)
        })?;
        let mut effects = Effects::default();
        let outcome = self.also_run(&mut effects, "on_delete", &[self.this(), user.into()]).and_then(|()| {
            self.within(&mut effects, |office, _| {
                office.delete_account(user)?;
                office.delete_scores(user)?;
                office.delete_sanctions(user)?;
                office.dismiss_reports(user)?;
                office.delete_ties(user)
            })
        });
        for other in self.finish("on_delete", outcome, effects)? {
            self.tell(other, "friend", friends::tie_entry(user, name.clone(), Tie::None));
        }
        if let Some(persona) = self.world.persona(user) {
            // So that `on_leave` and `on_logout` can tell that there is nothing to store for them.
            let guest = Persona { role: Role::Guest, account_role: None, ..(**persona).clone() };
            self.world.set_persona(user, None, guest.into());
            self.unsent.reports.push(Report::End(user, deleted()));
        }
        Ok(())
    }

    /// Of the login, and of the account, as far as there is either.
    pub(super) fn change_profile(&mut self, user: UserId, patch: &Value) -> Result<(), Refusal> {
        let (slot, limit) =
            (Slot::Profile(user), self.world.limits.vars_bytes.as_usize().min(MAX_PROFILE_BYTES));
        self.read_slot(&slot);
        let live = self.world.slot(&slot).map(|profile| merged(profile.clone(), patch, limit)).transpose()?;
        if self.world.persona(user).is_none_or(|persona| persona.is_account()) {
            self.transact(|office, _| {
                let profile = merged(office.existing_account(user)?.profile, patch, limit)?;
                office.change_account(user, |account| account.profile = profile)
            })?;
        }
        if let Some(profile) = live {
            self.world.set_slot(&slot, profile);
            self.script.iter_mut().for_each(|script| script.vm.merge(&slot, patch));
        }
        Ok(())
    }

    pub(super) fn set_role(&mut self, actor: &Actor, fields: &Value) -> Result<(), Refusal> {
        let (user, role) = (named_user(fields, "user")?, fields.get("role").parse().unwrap_or(Role::Player));
        if actor.player.is_some_and(|(_, own)| role > own) {
            return Err(Code::DENIED.because("you cannot give a role above your own"));
        }
        self.transact(|office, world| {
            actor.target(office, world, user)?;
            office.change_account(user, |account| account.role = role)
        })?;
        if let Some(persona) = self.world.persona(user) {
            self.world.set_persona(
                user,
                None,
                Persona { role, account_role: Some(role), ..(**persona).clone() }.into(),
            );
        }
        // A moderator is exempt from sanctions on their address.
        self.review(vec![user]);
        Ok(())
    }
}
