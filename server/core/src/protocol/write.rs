//! Appending JSON and MessagePack to a message that is put together by hand.

use serde::Serialize;

const ONLY_PLAIN_VALUES: &str = "only values without handles are sent";

pub(super) fn write_json(bytes: &mut Vec<u8>, value: &impl Serialize) {
    serde_json::to_writer(bytes, value).expect(ONLY_PLAIN_VALUES);
}

pub(super) fn write_msgpack(bytes: &mut Vec<u8>, value: &impl Serialize) {
    rmp_serde::encode::write_named(bytes, value).expect(ONLY_PLAIN_VALUES);
}

/// Begins a MessagePack map.
pub(super) fn write_map_head(bytes: &mut Vec<u8>, entries: usize) {
    rmp::encode::write_map_len(bytes, entries as u32).expect("a Vec takes any write");
}

/// Begins a MessagePack array.
pub(super) fn write_array_head(bytes: &mut Vec<u8>, items: usize) {
    rmp::encode::write_array_len(bytes, items as u32).expect("a Vec takes any write");
}

/// A MessagePack integer, or nil.
pub(super) fn write_count(bytes: &mut Vec<u8>, count: Option<u64>) {
    match count {
        Some(count) => _ = rmp::encode::write_uint(bytes, count).expect("a Vec takes any write"),
        None => rmp::encode::write_nil(bytes).expect("a Vec takes any write"),
    }
}

/// Begins a MessagePack `bin`.
pub(super) fn write_bytes_head(bytes: &mut Vec<u8>, length: usize) {
    rmp::encode::write_bin_len(bytes, length as u32).expect("a Vec takes any write");
}

/// A MessagePack `str` of bytes that are known to be UTF-8.
pub(super) fn write_text(bytes: &mut Vec<u8>, text: &[u8]) {
    rmp::encode::write_str_len(bytes, text.len() as u32).expect("a Vec takes any write");
    bytes.extend_from_slice(text);
}
