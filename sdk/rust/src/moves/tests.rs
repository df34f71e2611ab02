//! A model of the server's side, a stream that lags, and datagrams that are lost, doubled and shuffled.

use std::collections::VecDeque;

use fastrand::Rng;

use super::*;
use crate::Rules;

const ENTITIES: u64 = 4;

/// Every field that is written gets the number of the tick, so a newer value is a greater one.
#[derive(Default)]
struct Server {
    tick: i64,
    entities: Map,
    /// The moves that the stream has not carried.
    owed: Map,
    sent: u64,
    stream: VecDeque<(i64, Value)>,
    datagrams: Vec<(u64, i64, Value)>,
}

impl Server {
    fn step(&mut self, rng: &mut Rng) {
        self.tick += 1;
        let (mut kept, mut moves) = (Map::new(), Map::new());
        for id in (0..ENTITIES).map(|number| Text::from(format!("e.{number}"))) {
            let fields = |names: &[&str]| Value::map(names.iter().map(|&name| (name, Value::Int(self.tick))));
            let (change, is_move) = match (self.entities.contains_key(&id), rng.u8(..12)) {
                (false, 0..4) => (fields(&["x", "y", "hp"]), false),
                (true, 0) => (Value::Null, false),
                (true, 1) => (fields(&["hp"]), false),
                (true, 2) => (fields(&["hp", "y"]), false),
                (true, 3..6) => (fields(&["x"]), true),
                (true, 6..8) => (fields(&["x", "y"]), true),
                (true, 8) if self.owed.contains_key(&id) => (fields(&[]), false),
                _ => continue,
            };
            match change {
                Value::Null => drop(self.entities.remove(&id)),
                _ => self.entities.entry(id.clone()).or_default().merge(&change),
            }
            let mut covering = self.owed.remove(&id).unwrap_or_default();
            covering.merge(&change);
            if is_move {
                self.owed.insert(id.clone(), covering.clone());
            }
            if is_move { &mut moves } else { &mut kept }.insert(id, covering);
        }
        self.send(kept);
        // Each on its own, as when they do not fit in one datagram.
        for (id, fields) in moves {
            let entities = Value::Map(Map::from([(id, fields)]));
            self.datagrams.push((self.sent, self.tick, entities));
        }
    }

    fn settle(&mut self) {
        let owed = std::mem::take(&mut self.owed);
        self.send(owed);
    }

    fn send(&mut self, entities: Map) {
        if !entities.is_empty() {
            self.sent += 1;
            self.stream.push_back((self.tick, Value::Map(entities)));
        }
    }
}

struct Player {
    view: View,
    moves: Moves,
    read: u64,
    /// Since a drop, the stream may repeat what datagrams had overtaken, up to this count.
    replayed: u64,
    /// Who the stream alone says is there.
    present: Value,
}

impl Player {
    fn read(&mut self, (tick, entities): (i64, Value)) {
        self.read += 1;
        self.present.merge(&entities);
        let mut patch = patch(tick, entities);
        self.moves.mend(&mut patch.patch, self.read);
        self.apply(patch);
    }

    fn hear(&mut self, (after, tick, entities): (u64, i64, Value)) -> bool {
        let moves = self.moves.admit(patch(tick, entities), after, self.read, &self.view);
        moves.map(|moves| self.apply(moves)).is_some()
    }

    fn apply(&mut self, Patch { room, time, patch, ack }: Patch) {
        let before = self.view.clone();
        self.view.apply(room, time, patch, ack);
        assert!(self.view.entities.keys().eq(self.present.as_map().unwrap().keys()));
        for (id, entity) in self.view.entities.iter().filter(|_| self.read > self.replayed) {
            for name in ["x", "y", "hp"] {
                let old = before.entities.get(id).and_then(|entity| entity[name].as_i64());
                assert!(entity[name].as_i64() >= old.or(Some(0)), "{name} of {id} went back");
            }
        }
    }
}

fn patch(tick: i64, entities: Value) -> Patch {
    Patch { room: "r.1".into(), time: tick as f64, patch: Value::map([("entities", entities)]), ack: None }
}

#[test]
fn a_view_never_goes_back_and_ends_as_the_servers() {
    let mut taken = 0;
    for seed in 0..200 {
        let (mut rng, mut server) = (Rng::with_seed(seed), Server::default());
        let (view, present) = (View::new(Value::Null, 0.0, Rules::default()), Value::Map(Map::new()));
        let mut player = Player { view, moves: Moves::default(), read: 0, replayed: 0, present };
        for _ in 0..200 {
            let place = rng.usize(..server.datagrams.len().max(1));
            match (rng.u8(..100), server.datagrams.get(place).cloned()) {
                (0..25, _) => server.step(&mut rng),
                (25..55, _) => server.stream.pop_front().into_iter().for_each(|it| player.read(it)),
                (55..99, Some(datagram)) => {
                    let (is_lost, is_doubled) = (rng.u8(..5) == 0, rng.u8(..10) == 0);
                    taken += u32::from(!is_lost && player.hear(datagram));
                    server.datagrams.drain(place..place + usize::from(!is_doubled));
                }
                (99, _) => {
                    server.settle();
                    server.datagrams.clear();
                    (player.moves, player.replayed) = (Moves::default(), server.sent);
                }
                _ => {}
            }
        }
        server.settle();
        server.stream.drain(..).for_each(|message| player.read(message));
        server.datagrams.drain(..).for_each(|datagram| _ = player.hear(datagram));
        assert_eq!(player.view.to_value()["entities"], Value::Map(server.entities), "seed {seed}");
    }
    assert!(taken > 1000, "{taken}");
}
