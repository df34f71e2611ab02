//! Reads positions out of Colyseus's state: a root with one map, of players whose two fields are `float32`.
//!
//! Each structure has a number, and the root's is 0. A run of operations applies to one structure, until
//! `SWITCH` names the next. Numbers and text are as in MessagePack, but little-endian.

use super::Event;

const SWITCH: u8 = 255;
const ROOT: u64 = 0;

// The top bits of an operation. In the root and in a player, the others are the index of a field.
const ADD: u8 = 0x80;
const DELETE: u8 = 0x40;

#[derive(Default)]
pub struct Positions {
    /// The number of the map, once the root has given it.
    players: Option<u64>,
}

impl Positions {
    /// Takes a whole state or a patch. Gives nothing if it is malformed.
    pub fn read(&mut self, mut bytes: &[u8], events: &mut Vec<Event>) -> Option<()> {
        let mut structure = ROOT;
        while let Some(&operation) = bytes.split_off_first() {
            if operation == SWITCH {
                structure = number(&mut bytes)?;
            } else if structure == ROOT {
                self.players = Some(number(&mut bytes)?);
            } else if Some(structure) == self.players {
                skip_entry(operation, &mut bytes)?;
            } else {
                let value = f32::from_le_bytes(bytes.split_off(..4)?.try_into().ok()?);
                if !matches!(events.last(), Some(Event::Position { player, .. }) if *player == structure) {
                    events.push(Event::Position { player: structure, at: [None; 2] });
                }
                let Some(Event::Position { at, .. }) = events.last_mut() else { return None };
                *at.get_mut(usize::from(operation & !(ADD | DELETE)))? = Some(value.into());
            }
        }
        Some(())
    }
}

/// An operation on the map has an index, then a key if it adds, and then a player unless it only deletes.
fn skip_entry(operation: u8, bytes: &mut &[u8]) -> Option<()> {
    number(bytes)?;
    if operation & ADD != 0 {
        let key_bytes = bytes.split_off_first()?.checked_sub(0xa0)?;
        bytes.split_off(..usize::from(key_bytes))?;
    }
    if operation != DELETE {
        number(bytes)?;
    }
    Some(())
}

fn number(bytes: &mut &[u8]) -> Option<u64> {
    let width = match *bytes.split_off_first()? {
        small @ ..0x80 => return Some(small.into()),
        0xcc => 1,
        0xcd => 2,
        0xce => 4,
        _ => return None,
    };
    Some(bytes.split_off(..width)?.iter().rfold(0, |number, &byte| number << 8 | u64::from(byte)))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The bytes are what `Encoder` of `@colyseus/schema` 5.0 wrote.
    #[test]
    fn two_players_come_and_then_one_moves_and_one_goes() {
        let state = b"\x80\x01\xff\x01\x80\x00\xa1a\x02\x80\x01\xa1b\x03\
            \xff\x02\x80\x00\x00\x80\x3f\x81\x00\x00\x00\x40\xff\x03\x80\x00\x00\x40\x40\x81\x00\x00\x80\x40";
        let patch = b"\xff\x02\x81\x00\x00\x20\x40\xff\x01\x40\x01";
        let (mut positions, mut events) = (Positions::default(), Vec::new());
        positions.read(state, &mut events).unwrap();
        positions.read(patch, &mut events).unwrap();
        let expected = [(2, [Some(1.0), Some(2.0)]), (3, [Some(3.0), Some(4.0)]), (2, [None, Some(2.5)])];
        assert_eq!(events, expected.map(|(player, at)| Event::Position { player, at }));
        assert_eq!(positions.read(&patch[..6], &mut events), None);
    }
}
