//! The encoding of all that is stored of a room. It is kept for good, so every tag is spelt out.
//!
//! Whole numbers are LEB128, zigzagged if signed. Text, bytes and lists follow their length. Nothing
//! is allocated on the word of a length, so reading takes memory in proportion to the bytes read.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use super::Unreadable;
use crate::value::Text;

pub trait Stored: Sized {
    fn write(&self, out: &mut Vec<u8>);
    fn read(from: &mut Reader) -> Result<Self, Unreadable>;
}

pub fn encode(value: &impl Stored) -> Vec<u8> {
    let mut out = Vec::new();
    value.write(&mut out);
    out
}

/// Refuses bytes that are left over.
pub fn decode<T: Stored>(bytes: &[u8]) -> Result<T, Unreadable> {
    let mut from = Reader::new(bytes);
    let value = from.take()?;
    from.is_empty().then_some(value).ok_or_else(|| Unreadable::because("bytes follow the end"))
}

pub fn write_bytes(bytes: &[u8], out: &mut Vec<u8>) {
    bytes.len().write(out);
    out.extend_from_slice(bytes);
}

pub fn unknown_tag(tag: u8, of: &str) -> Unreadable {
    Unreadable::because(format!("{tag} is no kind of {of}"))
}

pub struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self(bytes)
    }

    pub fn take<T: Stored>(&mut self) -> Result<T, Unreadable> {
        T::read(self)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn bytes(&mut self) -> Result<&'a [u8], Unreadable> {
        let length = self.take()?;
        self.0.split_off(..length).ok_or_else(cut_short)
    }

    pub fn rest(self) -> &'a [u8] {
        self.0
    }

    fn text(&mut self) -> Result<&'a str, Unreadable> {
        str::from_utf8(self.bytes()?).map_err(|_| Unreadable::because("a text is not UTF-8"))
    }
}

fn cut_short() -> Unreadable {
    Unreadable::because("it ends too soon")
}

fn out_of_range() -> Unreadable {
    Unreadable::because("a number is out of range")
}

/// Stores a struct as these fields, in this order.
#[macro_export]
macro_rules! stored_struct {
    ($type:ty { $($field:tt),* $(,)? }) => {
        impl $crate::snapshot::codec::Stored for $type {
            fn write(&self, out: &mut Vec<u8>) {
                $($crate::snapshot::codec::Stored::write(&self.$field, out);)*
            }

            fn read(from: &mut $crate::snapshot::codec::Reader) -> Result<Self, $crate::snapshot::Unreadable> {
                Ok(Self { $($field: from.take()?),* })
            }
        }
    };
}

/// Stores an enum as a variant's tag and then its fields.
#[macro_export]
macro_rules! stored_enum {
    ($type:ty { $($tag:literal => $variant:ident $(($($item:ident),*))? $({ $($field:ident),* })?),* $(,)? }) => {
        impl $crate::snapshot::codec::Stored for $type {
            fn write(&self, out: &mut Vec<u8>) {
                match self {
                    $(Self::$variant $(($($item),*))? $({ $($field),* })? => {
                        out.push($tag);
                        $($($crate::snapshot::codec::Stored::write($item, out);)*)?
                        $($($crate::snapshot::codec::Stored::write($field, out);)*)?
                    })*
                }
            }

            fn read(from: &mut $crate::snapshot::codec::Reader) -> Result<Self, $crate::snapshot::Unreadable> {
                match from.take::<u8>()? {
                    $($tag => {
                        $($(let $item = from.take()?;)*)?
                        $($(let $field = from.take()?;)*)?
                        Ok(Self::$variant $(($($item),*))? $({ $($field),* })?)
                    })*
                    tag => Err($crate::snapshot::codec::unknown_tag(tag, stringify!($type))),
                }
            }
        }
    };
}

pub use {stored_enum, stored_struct};

/// Stores a type as another, into which it goes without loss.
macro_rules! stored_as {
    ($type:ty as $other:ty, $to:expr, $back:expr) => {
        impl Stored for $type {
            fn write(&self, out: &mut Vec<u8>) {
                let to: fn($type) -> $other = $to;
                to(*self).write(out);
            }

            fn read(from: &mut Reader) -> Result<Self, Unreadable> {
                let back: fn($other) -> Option<$type> = $back;
                back(from.take()?).ok_or_else(out_of_range)
            }
        }
    };
}

stored_as!(bool as u8, u8::from, |byte| (byte <= 1).then_some(byte == 1));
stored_as!(u32 as u64, u64::from, |number| number.try_into().ok());
stored_as!(usize as u64, |number| number as u64, |number| number.try_into().ok());
stored_as!(char as u32, u32::from, char::from_u32);
stored_as!(i64 as u64, |n| ((n << 1) ^ (n >> 63)) as u64, |n| Some((n >> 1) as i64 ^ -((n & 1) as i64)));
stored_as!(f32 as [u8; 4], f32::to_le_bytes, |bytes| Some(f32::from_le_bytes(bytes)));
stored_as!(f64 as [u8; 8], f64::to_le_bytes, |bytes| Some(f64::from_le_bytes(bytes)));
stored_as!(Duration as u64, |time| time.as_nanos() as u64, |nanos| Some(Duration::from_nanos(nanos)));

impl Stored for u8 {
    fn write(&self, out: &mut Vec<u8>) {
        out.push(*self);
    }

    fn read(from: &mut Reader) -> Result<Self, Unreadable> {
        from.0.split_off_first().copied().ok_or_else(cut_short)
    }
}

impl Stored for u64 {
    fn write(&self, out: &mut Vec<u8>) {
        let mut rest = *self;
        while rest >= 0x80 {
            out.push(rest as u8 | 0x80);
            rest >>= 7;
        }
        out.push(rest as u8);
    }

    fn read(from: &mut Reader) -> Result<Self, Unreadable> {
        let mut number = 0;
        for shift in (0..Self::BITS).step_by(7) {
            let byte: u8 = from.take()?;
            number |= Self::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Ok(number);
            }
        }
        Err(out_of_range())
    }
}

impl<const N: usize> Stored for [u8; N] {
    fn write(&self, out: &mut Vec<u8>) {
        out.extend_from_slice(self);
    }

    fn read(from: &mut Reader) -> Result<Self, Unreadable> {
        from.0.split_off(..N).and_then(|bytes| bytes.try_into().ok()).ok_or_else(cut_short)
    }
}

impl Stored for [f64; 3] {
    fn write(&self, out: &mut Vec<u8>) {
        self.iter().for_each(|axis| axis.write(out));
    }

    fn read(from: &mut Reader) -> Result<Self, Unreadable> {
        Ok([from.take()?, from.take()?, from.take()?])
    }
}

impl Stored for String {
    fn write(&self, out: &mut Vec<u8>) {
        write_bytes(self.as_bytes(), out);
    }

    fn read(from: &mut Reader) -> Result<Self, Unreadable> {
        from.text().map(Into::into)
    }
}

impl Stored for Text {
    fn write(&self, out: &mut Vec<u8>) {
        write_bytes(self.as_bytes(), out);
    }

    fn read(from: &mut Reader) -> Result<Self, Unreadable> {
        from.text().map(Into::into)
    }
}

impl<T: Stored> Stored for Box<T> {
    fn write(&self, out: &mut Vec<u8>) {
        (**self).write(out);
    }

    fn read(from: &mut Reader) -> Result<Self, Unreadable> {
        from.take().map(Self::new)
    }
}

impl<T: Stored> Stored for Arc<T> {
    fn write(&self, out: &mut Vec<u8>) {
        (**self).write(out);
    }

    fn read(from: &mut Reader) -> Result<Self, Unreadable> {
        from.take().map(Self::new)
    }
}

impl<T: Stored> Stored for Option<T> {
    fn write(&self, out: &mut Vec<u8>) {
        self.is_some().write(out);
        self.iter().for_each(|value| value.write(out));
    }

    fn read(from: &mut Reader) -> Result<Self, Unreadable> {
        from.take::<bool>()?.then(|| from.take()).transpose()
    }
}

impl<T: Stored, E: Stored> Stored for Result<T, E> {
    fn write(&self, out: &mut Vec<u8>) {
        self.is_ok().write(out);
        match self {
            Ok(value) => value.write(out),
            Err(error) => error.write(out),
        }
    }

    fn read(from: &mut Reader) -> Result<Self, Unreadable> {
        if from.take()? { from.take().map(Ok) } else { from.take().map(Err) }
    }
}

impl Stored for () {
    fn write(&self, _: &mut Vec<u8>) {}

    fn read(_: &mut Reader) -> Result<Self, Unreadable> {
        Ok(())
    }
}

impl<T: Stored> Stored for Vec<T> {
    fn write(&self, out: &mut Vec<u8>) {
        self.len().write(out);
        self.iter().for_each(|item| item.write(out));
    }

    fn read(from: &mut Reader) -> Result<Self, Unreadable> {
        (0..from.take::<usize>()?).map(|_| from.take()).collect()
    }
}

impl<T: Stored> Stored for VecDeque<T> {
    fn write(&self, out: &mut Vec<u8>) {
        self.len().write(out);
        self.iter().for_each(|item| item.write(out));
    }

    fn read(from: &mut Reader) -> Result<Self, Unreadable> {
        from.take::<Vec<T>>().map(Into::into)
    }
}

impl<T: Stored + Ord> Stored for BTreeSet<T> {
    fn write(&self, out: &mut Vec<u8>) {
        self.len().write(out);
        self.iter().for_each(|item| item.write(out));
    }

    fn read(from: &mut Reader) -> Result<Self, Unreadable> {
        Ok(from.take::<Vec<T>>()?.into_iter().collect())
    }
}

impl<K: Stored + Ord, V: Stored> Stored for BTreeMap<K, V> {
    fn write(&self, out: &mut Vec<u8>) {
        self.len().write(out);
        for (key, value) in self {
            key.write(out);
            value.write(out);
        }
    }

    fn read(from: &mut Reader) -> Result<Self, Unreadable> {
        (0..from.take::<usize>()?).map(|_| from.take::<(K, V)>()).collect()
    }
}

macro_rules! stored_tuple {
    ($($type:ident $index:tt),*) => {
        impl<$($type: Stored),*> Stored for ($($type,)*) {
            fn write(&self, out: &mut Vec<u8>) {
                $(self.$index.write(out);)*
            }

            fn read(from: &mut Reader) -> Result<Self, Unreadable> {
                Ok(($(from.take::<$type>()?,)*))
            }
        }
    };
}

stored_tuple!(A 0, B 1);
stored_tuple!(A 0, B 1, C 2);
