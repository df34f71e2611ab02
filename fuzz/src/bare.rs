//! The least that a room needs around it: an empty store, no clock and no script.

use std::time::Duration;

use innkeep_core::budget::Budget;
use innkeep_core::config::Limits;
use innkeep_core::extension::{Extension, Version};
use innkeep_core::id::{RoomId, UserId};
use innkeep_core::replay::{Files, Loader};
use innkeep_core::snapshot::Save;
use innkeep_core::store::{Commit, Page, Store, StoreError};
use innkeep_core::value::{Text, Value};

pub struct Bare;

impl Store for Bare {
    fn get(&mut self, _: &str, _: &str) -> Result<Value, StoreError> {
        Ok(Value::Null)
    }

    fn set(&mut self, _: &str, _: &str, _: &Value) -> Result<(), StoreError> {
        Ok(())
    }

    fn list(&mut self, _: &str, _: Page) -> Result<Vec<(Text, Value)>, StoreError> {
        Ok(Vec::new())
    }

    fn insist(&mut self) {}

    fn stage_room(&mut self, _: RoomId, _: Save) -> Result<(), StoreError> {
        Ok(())
    }

    fn commit(&mut self) -> Result<Commit, StoreError> {
        Ok(Commit::default())
    }

    fn discard(&mut self) -> Commit {
        Commit::default()
    }
}

impl Budget for Bare {
    fn start(&mut self, _: Version, _: &str, _: Option<UserId>, _: Duration) -> bool {
        true
    }

    fn is_spent(&mut self) -> bool {
        false
    }

    fn finish(&mut self, _: bool) -> Duration {
        Duration::ZERO
    }
}

impl Loader for Bare {
    fn load(&self, _: &Files, _: Limits, _: Duration) -> Result<Extension, String> {
        Err("no script language is built in".into())
    }

    fn meter(&self) -> Box<dyn Budget> {
        Box::new(Self)
    }
}
