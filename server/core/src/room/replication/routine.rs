//! The usual change: to an entity with no rules on who may see it, for members who saw it and still do.

use std::sync::Arc;

use super::face::Face;
use super::published::{Class, Published};
use super::round::Change;
use crate::extension::Audience;
use crate::id::{EntityId, UserId};
use crate::protocol::Piece;

/// All that those members need of a change, so that none of them has to read the entity.
pub(super) struct Routine {
    /// The owner, if they get other fields than the rest.
    except: Option<UserId>,
    is_local: bool,
    /// For those who have no quirks in it. `None` if nobody has anything to learn.
    pub piece: Option<Arc<Piece>>,
}

impl Routine {
    /// `None` for a change that has to be worked out for each member.
    pub fn of(change: &Change, id: EntityId, time: f64) -> Option<Self> {
        let (old, new) = change.old.as_ref().zip(change.new.as_ref())?;
        if !is_open(old) || !is_open(new) || old.access.owner != new.access.owner {
            return None;
        }
        let [had, wanted] = [old, new].map(|of| Face { of, class: Class::default() });
        let piece = match wanted.is_same_as(had) {
            true => None,
            false => {
                let step = wanted.step_from(Some(had), None, id, time);
                Some(step.piece.filter(|_| step.quirks.is_empty())?)
            }
        };
        Some(Self {
            except: new.access.owner.filter(|_| old.minds_owner() || new.minds_owner()),
            is_local: old.access.is_local || new.access.is_local,
            piece,
        })
    }

    pub fn is_for_all(&self) -> bool {
        !self.is_local && self.except.is_none()
    }

    pub fn is_for(&self, user: UserId, stays_near: bool) -> bool {
        (stays_near || !self.is_local) && self.except != Some(user)
    }
}

fn is_open(state: &Published) -> bool {
    state.access.audience == Audience::Everyone
        && state.access.hidden_from.is_none()
        && !state.has_team_fields
}
