//! A board against a sorted list, through enough changes for its tree to grow three deep and wither again.

use std::collections::BTreeMap;
use std::time::Duration;

use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};

use super::*;
use crate::config::ZoneConfig;
use crate::id::RoomId;
use crate::snapshot::Save;
use crate::store::{Commit, Store, StoreError};

#[derive(Default)]
struct Memory(BTreeMap<String, Value>);

impl Store for Memory {
    fn get(&mut self, _: &str, key: &str) -> Result<Value, StoreError> {
        Ok(self.0.get(key).cloned().unwrap_or_default())
    }
    fn set(&mut self, _: &str, key: &str, value: &Value) -> Result<(), StoreError> {
        if value.is_null() {
            self.0.remove(key)
        } else {
            self.0.insert(key.into(), value.clone())
        };
        Ok(())
    }
    fn list(&mut self, _: &str, _: Page) -> Result<Vec<(Text, Value)>, StoreError> {
        unreachable!()
    }
    fn insist(&mut self) {}
    fn stage_room(&mut self, _: RoomId, _: Save) -> Result<(), StoreError> {
        unreachable!()
    }
    fn commit(&mut self) -> Result<Commit, StoreError> {
        unreachable!()
    }
    fn discard(&mut self) -> Commit {
        unreachable!()
    }
}

#[test]
fn ranks_and_pages_are_those_of_a_sorted_list() {
    for (order, sign) in [("high", -1.0), ("low", 1.0)] {
        let zone: ZoneConfig =
            toml::from_str(&format!("leaderboards.b = {{ keep = 'latest', order = '{order}' }}")).unwrap();
        let (mut memory, mut rng) = (Memory::default(), ChaCha8Rng::seed_from_u64(1));
        let mut office = Office::new(&mut memory, &zone, Duration::ZERO);
        let mut model = Vec::<(f64, UserId)>::new();
        for step in 0..4500 {
            let user = UserId(if step < 3200 { step + 1 } else { rng.random_range(1..3300) });
            let score = f64::from(rng.random_range(-300..300)) / 4.0;
            let old = model.iter().position(|&(_, other)| other == user);
            if step >= 3200 && rng.random_bool(0.4) {
                assert_eq!(
                    office.remove_score("b", user, 0).ok(),
                    Some(old.map(|old| model.remove(old)).is_some())
                );
                continue;
            }
            let place = old.filter(|&old| model[old].0 == score).unwrap_or_else(|| {
                old.map(|old| model.remove(old));
                let place = model.partition_point(|&(other, _)| sign * other <= sign * score);
                model.insert(place, (score, user));
                place
            });
            let entry = office
                .submit_score("b", Score { user, name: "n".into(), score, data: Value::Null })
                .ok()
                .unwrap();
            assert_eq!(*entry.get("rank"), Value::count(place + 1), "step {step}");
            if step % 50 == 0 {
                let offset = rng.random_range(0..=model.len());
                let fields = Value::map([
                    ("board", "b".into()),
                    ("offset", Value::count(offset)),
                    ("limit", Value::count(70)),
                ]);
                let page = office.read_board(None, &fields).ok().unwrap();
                let users: Vec<_> = page
                    .get("entries")
                    .items()
                    .iter()
                    .filter_map(|entry| entry.get("id").parse::<UserId>())
                    .collect();
                assert_eq!(
                    users,
                    Vec::from_iter(model.iter().skip(offset).take(70).map(|&(_, user)| user)),
                    "step {step}"
                );
                assert_eq!(*page.get("total"), Value::count(model.len()));
            }
        }
        model.iter().for_each(|&(_, user)| assert_eq!(office.remove_score("b", user, 0).ok(), Some(true)));
        assert_eq!(Vec::from_iter(memory.0.keys()), ["b/all/"], "only the head is left");
    }
}
