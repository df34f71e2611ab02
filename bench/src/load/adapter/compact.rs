//! Reads positions out of the compact patches of `innkeep.v2`, which `docs/protocol.md` describes.

use std::collections::HashMap;

use rmpv::ValueRef;

use super::Event;

// A column's name.
const NEXT_VALUE: u8 = 0;
const X: u8 = 1;
const Y: u8 = 2;

// A column's type. Those below `FLOAT` are decimals.
const FLOAT: u8 = 10;
const VALUE: u8 = 11;

#[derive(Default)]
pub struct Positions {
    /// The previous patch's decimals in millionths, by entity and column name.
    previous: HashMap<(u64, u8), i64>,
}

impl Positions {
    /// Takes the items of one patch. Gives nothing if they are malformed.
    pub fn read(&mut self, patch: &[ValueRef], events: &mut Vec<Event>) -> Option<()> {
        let [_, room, _, _, _, ValueRef::Binary(tables), values @ ..] = patch else { return None };
        let (mut tables, mut values) = (*tables, values.iter());
        let mut previous = std::mem::take(&mut self.previous);
        if *room != ValueRef::Nil {
            previous.clear();
        }
        while !tables.is_empty() {
            let (rows, width) = (varint(&mut tables)?, varint(&mut tables)?);
            let columns = tables.split_off(..width.saturating_sub(1) as usize)?;
            for _ in columns.iter().filter(|&column| column >> 4 == NEXT_VALUE) {
                values.next()?;
            }
            let mut player = 0;
            for _ in 0..rows {
                player += varint(&mut tables)?;
                let mut at = [None; 2];
                for (name, kind) in columns.iter().map(|column| (column >> 4, column & 15)) {
                    let number = match kind {
                        ..FLOAT => {
                            let change = signed(varint(&mut tables)?) * 10_i64.pow(kind.into());
                            let millionths = previous.get(&(player, name)).unwrap_or(&0) + change;
                            self.previous.insert((player, name), millionths);
                            Some(millionths as f64 / 1e6)
                        }
                        FLOAT => Some(f32::from_be_bytes(tables.split_off(..4)?.try_into().ok()?).into()),
                        VALUE => values.next()?.to_owned().as_f64(),
                        _ => return None,
                    };
                    if let X | Y = name {
                        at[usize::from(name - X)] = number;
                    }
                }
                events.extend((at != [None; 2]).then_some(Event::Position { player, at }));
            }
        }
        Some(())
    }
}

fn varint(bytes: &mut &[u8]) -> Option<u64> {
    let length = bytes.iter().take(8).position(|byte| byte & 0x80 == 0)? + 1;
    Some(bytes.split_off(..length)?.iter().rfold(0, |number, byte| number << 7 | u64::from(byte & 0x7f)))
}

fn signed(zigzag: u64) -> i64 {
    (zigzag >> 1) as i64 ^ -((zigzag & 1) as i64)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(positions: &mut Positions, mut frame: &[u8]) -> Option<Vec<Event>> {
        let patch = rmpv::decode::read_value_ref(&mut frame).unwrap();
        let mut events = Vec::new();
        positions.read(patch.as_array().unwrap(), &mut events).map(|()| events)
    }

    #[test]
    fn the_two_patches_of_the_protocols_page_move_an_entity() {
        let first = b"\x99\x03\x02\xcd\x12\xc0\xc0\xc0\xc4\x0e\x01\x03\x14\x26\x07\xa4\x13\x0a\
            \x01\x03\x06\x0b\x09\x06\xa2hp\xa3say\xa2hi";
        let second = b"\x96\x03\xc0\x32\x29\xc0\xc4\x0a\x01\x03\x14\x24\x07\x0c\x01\x01\x00\x09";
        let at = |x, y| Some(vec![Event::Position { player: 7, at: [Some(x), Some(y)] }]);
        let mut positions = Positions::default();
        assert_eq!(read(&mut positions, first), at(12.34, 5.0));
        assert_eq!(read(&mut positions, second), at(12.4, 4.99));
    }

    #[test]
    fn a_table_that_is_cut_short_is_malformed() {
        let patch = b"\x96\x03\xc0\x32\x29\xc0\xc4\x06\x01\x03\x14\x24\x07\x0c";
        assert_eq!(read(&mut Positions::default(), patch), None);
    }
}
