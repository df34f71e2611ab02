//! Dashboard logins. They are stored, by their token's hash, so a restart neither ends nor revives one.

use std::cmp::Reverse;

use innkeep_store::Database;
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::secret::{Fingerprint, new_token};
use crate::admin::table::Table;

pub(super) const LIFETIME: SignedDuration = SignedDuration::from_hours(14 * 24);
/// Past this, the account's oldest session ends.
const SESSIONS_PER_ACCOUNT: usize = 32;

#[derive(Deserialize, Serialize)]
struct Session {
    account: String,
    expires_ms: i64,
}

pub(super) struct Sessions(Table<Session>);

impl Sessions {
    pub fn new(database: Database) -> Self {
        Self(Table::new(database, "admin/session/1/"))
    }

    /// Gives the new session's token.
    pub fn begin(&self, account: &str, now: Timestamp) -> anyhow::Result<String> {
        self.make_room(account, now)?;
        let token = new_token();
        let session = Session { account: account.to_owned(), expires_ms: (now + LIFETIME).as_millisecond() };
        self.0.put(Fingerprint::of(&token).as_str(), Some(&session))?;
        Ok(token)
    }

    /// Whose session this is, if it is live.
    pub fn account(&self, session: &Fingerprint, now: Timestamp) -> anyhow::Result<Option<String>> {
        let live = self.0.get(session.as_str())?.filter(|session| session.expires_ms > now.as_millisecond());
        Ok(live.map(|session| session.account))
    }

    pub fn revoke(&self, session: &Fingerprint) -> anyhow::Result<()> {
        self.0.put(session.as_str(), None)
    }

    /// Ends all of an account's sessions, or all but one.
    pub fn revoke_all(&self, account: &str, except: Option<&Fingerprint>) -> anyhow::Result<()> {
        let mut sessions = self.0.all()?;
        sessions.retain(|(key, session)| {
            session.account.eq_ignore_ascii_case(account) && except.is_none_or(|kept| kept.as_str() != key)
        });
        sessions.iter().try_for_each(|(key, _)| self.0.put(key, None))
    }

    fn make_room(&self, account: &str, now: Timestamp) -> anyhow::Result<()> {
        let mut sessions = self.0.all()?;
        sessions.retain(|(_, session)| session.account == account);
        sessions.sort_by_key(|(_, session)| Reverse(session.expires_ms));
        for (newer, (key, session)) in sessions.iter().enumerate() {
            if newer + 1 >= SESSIONS_PER_ACCOUNT || session.expires_ms <= now.as_millisecond() {
                self.0.put(key, None)?;
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_session_ends_with_its_lifetime_or_when_too_many_follow_it() {
        let folder = tempfile::tempdir().unwrap();
        let sessions = Sessions::new(Database::open(folder.path(), 1 << 20).unwrap());
        let at = |seconds| Timestamp::from_second(seconds).unwrap();
        let begin = |account, seconds| Fingerprint::of(&sessions.begin(account, at(seconds)).unwrap());
        let owner = |session, now| sessions.account(session, now).unwrap();

        let (other, first, second) = (begin("bo", 0), begin("ada", 1), begin("ada", 2));
        assert_eq!(owner(&first, at(0) + LIFETIME).as_deref(), Some("ada"));
        assert_eq!(owner(&first, at(1) + LIFETIME), None);

        for _ in 1..SESSIONS_PER_ACCOUNT {
            begin("ada", 3);
        }
        assert_eq!(
            [&other, &first, &second].map(|session| owner(session, at(4)).is_some()),
            [true, false, true]
        );
    }
}
