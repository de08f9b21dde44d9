//! Protocol Buffers, decoded in place. Generated code allocates, and is several times slower.

use std::hint::cold_path;

use crate::input::fault::Fault;

/// Bytes that are not a valid message. It carries nothing, to keep results in registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Malformed;

impl From<Malformed> for Fault {
    fn from(Malformed: Malformed) -> Self {
        Self::corrupt("a record is empty or malformed")
    }
}

const VARINT: u8 = 0;
const FIXED64: u8 = 1;
const DELIMITED: u8 = 2;
const FIXED32: u8 = 5;
/// In each byte of a varint, the bit that says that another follows.
const CONTINUES: u64 = 0x8080_8080_8080_8080;
/// So many bytes, of any value, must follow a message.
pub const PADDING: usize = 7;

/// What is left of a message, and its [`PADDING`].
///
/// So eight bytes can be loaded exactly when the message is not empty, and one test does for both. Most fields fit
/// that word, tag and all. Reading into the padding is caught by [`Self::end`].
#[derive(Clone, Copy, Debug)]
pub struct Message<'a>(&'a [u8]);

impl Default for Message<'_> {
    fn default() -> Self {
        Self(&[0; PADDING])
    }
}

/// A field's value.
#[derive(Clone, Copy)]
pub enum Value<'a> {
    Number(u64),
    Delimited(Message<'a>),
}

impl<'a> Message<'a> {
    pub fn padded(bytes: &'a [u8]) -> Self {
        Self(bytes)
    }

    #[inline(always)]
    pub fn len(self) -> usize {
        self.0.len().saturating_sub(PADDING)
    }

    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.0.len() <= PADDING
    }

    #[inline(always)]
    pub fn bytes(self) -> &'a [u8] {
        &self.0[..self.len()]
    }

    /// Checks that the message has been read exactly to its end.
    #[inline(always)]
    pub fn end(self) -> Result<(), Malformed> {
        (self.0.len() == PADDING).ok_or(Malformed)
    }

    /// The next eight bytes, unless the message is empty.
    #[inline(always)]
    fn word(self) -> Option<u64> {
        self.0.first_chunk().copied().map(u64::from_le_bytes)
    }

    /// A varint, with no branch on its length. If the value is unused, only the length is worked out.
    #[inline(always)]
    pub fn varint(&mut self) -> Result<u64, Malformed> {
        if let Some(word) = self.take_up_to_end(self.word().ok_or(Malformed)?, CONTINUES) {
            return Ok(squeeze(word));
        }
        let (value, length) = long_varint(self.0)?;
        self.0 = &self.0[length..];
        Ok(value)
    }

    /// Takes the next word as far as the first byte that lacks its bit in `continues`, if there is one.
    #[inline(always)]
    fn take_up_to_end(&mut self, word: u64, continues: u64) -> Option<u64> {
        let ends = !word & continues;
        self.0 = &self.0[ends.lowest_one()? as usize / 8 + 1..];
        Some(word & (ends ^ (ends - 1)))
    }

    /// A length and that many bytes: a nested message, a string or a whole record.
    #[inline(always)]
    pub fn delimited(&mut self) -> Result<Self, Malformed> {
        let word = self.word().ok_or(Malformed)?;
        if word & 0x8080 == 0x8080 {
            cold_path();
            let length = u32::try_from(self.varint()?).map_err(|_| Malformed)?;
            return self.next_bytes(length);
        }
        // An inode is as often above 127 bytes as below, so a branch would be guessed wrong.
        let (word, is_long) = (word as u32, word as u32 >> 7 & 1);
        self.0 = &self.0[1 + is_long as usize..];
        self.next_bytes(word & 0x7f | word >> 1 & 0x3f80 & is_long.wrapping_neg())
    }

    #[inline(always)]
    fn next_bytes(&mut self, length: u32) -> Result<Self, Malformed> {
        let inner = self.0.get(..length as usize + PADDING).ok_or(Malformed)?;
        self.0 = &self.0[length as usize..];
        Ok(Self(inner))
    }

    #[inline(always)]
    fn fixed<const BYTES: usize>(&mut self) -> Result<[u8; BYTES], Malformed> {
        let (bytes, rest) = self.0.split_first_chunk().ok_or(Malformed)?;
        self.0 = rest;
        Ok(*bytes)
    }

    /// Steps over the next field's tag if it is this one. Here and below, the field's number is under 16.
    #[inline(always)]
    fn take_tag(&mut self, number: u8, wire_type: u8) -> bool {
        let is_next = self.word().is_some_and(|word| word as u8 == number << 3 | wire_type);
        if is_next {
            self.0 = &self.0[1..];
        }
        is_next
    }

    /// Takes a tag and a varint if that has just so many bytes. The processor can then run ahead to the next field.
    #[inline(always)]
    fn take_exactly<const BYTES: usize>(&mut self, number: u8, wire_type: u8) -> Option<u64> {
        let varint = u64::MAX >> (64 - 8 * BYTES) << 8;
        let pattern = varint >> 16 << 8 & CONTINUES | u64::from(number << 3 | wire_type);
        let word = self.word().filter(|word| word & (varint & CONTINUES | 0xff) == pattern)?;
        self.0 = &self.0[1 + BYTES..];
        Some(squeeze((word & varint) >> 8))
    }

    /// Takes the next field if it is this number.
    #[inline(always)]
    pub fn take_number(&mut self, number: u8) -> Result<Option<u64>, Malformed> {
        let Some(word) = self.word().filter(|&word| word as u8 == number << 3 | VARINT) else { return Ok(None) };
        if let Some(tagged) = self.take_up_to_end(word, CONTINUES << 8) {
            return Ok(Some(squeeze(tagged >> 8)));
        }
        self.0 = &self.0[1..];
        self.varint().map(Some)
    }

    /// The same, and quicker if it has its usual length, which is at most seven bytes.
    #[inline(always)]
    pub fn take_usual<const BYTES: usize>(&mut self, number: u8) -> Result<Option<u64>, Malformed> {
        if let Some(value) = self.take_exactly::<BYTES>(number, VARINT) {
            return Ok(Some(value));
        }
        cold_path();
        self.take_number(number)
    }

    /// Takes the next field if it is this `fixed64`.
    #[inline(always)]
    pub fn take_fixed(&mut self, number: u8) -> Result<Option<u64>, Malformed> {
        Ok(if self.take_tag(number, FIXED64) { Some(u64::from_le_bytes(self.fixed()?)) } else { None })
    }

    /// Takes the next field if it is this message or string.
    #[inline(always)]
    pub fn take_message(&mut self, number: u8) -> Result<Option<Self>, Malformed> {
        if let Some(length) = self.take_exactly::<1>(number, DELIMITED) {
            return self.next_bytes(length as u32).map(Some);
        }
        if self.take_tag(number, DELIMITED) { self.delimited().map(Some) } else { Ok(None) }
    }

    /// The next field, whatever it is.
    #[inline(always)]
    fn field(&mut self) -> Result<(u64, Value<'a>), Malformed> {
        let tag = self.varint()?;
        let value = match (tag & 7) as u8 {
            _ if tag < 8 => return Err(Malformed),
            VARINT => Value::Number(self.varint()?),
            FIXED64 => Value::Number(u64::from_le_bytes(self.fixed()?)),
            FIXED32 => Value::Number(u32::from_le_bytes(self.fixed()?).into()),
            DELIMITED => Value::Delimited(self.delimited()?),
            _ => return Err(Malformed),
        };
        Ok((tag >> 3, value))
    }

    /// Calls `round`, which takes the wanted fields in the order that Hadoop writes
    /// them, until the message is used up. One round is enough in that order, but any order works.
    #[inline(always)]
    pub fn decode(mut self, mut round: impl FnMut(&mut Self) -> Result<(), Malformed>) -> Result<(), Malformed> {
        loop {
            let before = self.0.len();
            round(&mut self)?;
            if self.is_empty() {
                return self.end();
            }
            if self.0.len() == before {
                self = self.without_next_field()?;
            }
        }
    }

    #[inline(never)]
    fn without_next_field(mut self) -> Result<Self, Malformed> {
        self.field().map(|_| self)
    }

    /// Calls `each` with every field's number and value.
    #[inline(always)]
    pub fn fields<E: From<Malformed>>(
        mut self,
        mut each: impl FnMut(u64, Value<'a>) -> Result<(), E>,
    ) -> Result<(), E> {
        while !self.is_empty() {
            let (number, value) = self.field()?;
            each(number, value)?;
        }
        Ok(self.end()?)
    }

    /// Calls `each` with every element of a repeated number.
    pub fn numbers<E: From<Malformed>>(self, number: u64, mut each: impl FnMut(u64) -> Result<(), E>) -> Result<(), E> {
        self.fields(|found, value| if found == number { value.numbers(&mut each) } else { Ok(()) })
    }

    /// Calls `each` with every element of a repeated message.
    pub fn messages<E: From<Malformed>>(
        self,
        number: u64,
        mut each: impl FnMut(Self) -> Result<(), E>,
    ) -> Result<(), E> {
        self.fields(|found, value| match value {
            _ if found != number => Ok(()),
            Value::Delimited(message) => each(message),
            Value::Number(_) => Err(Malformed.into()),
        })
    }

    /// A number, or 0 if it is absent.
    #[inline]
    pub fn number(self, number: u64) -> Result<u64, Malformed> {
        let mut last = 0;
        self.numbers(number, |value| {
            last = value;
            Ok(())
        })?;
        Ok(last)
    }

    /// A message or string, or an empty one if it is absent.
    pub fn message(self, number: u64) -> Result<Self, Malformed> {
        let mut last = Self::default();
        self.messages(number, |message| {
            last = message;
            Ok(())
        })?;
        Ok(last)
    }
}

impl Value<'_> {
    /// Calls `each` with the number, or with all those that are packed here.
    #[inline(always)]
    pub fn numbers<E: From<Malformed>>(self, mut each: impl FnMut(u64) -> Result<(), E>) -> Result<(), E> {
        match self {
            Self::Number(number) => each(number),
            Self::Delimited(mut packed) => {
                while !packed.is_empty() {
                    each(packed.varint()?)?;
                }
                Ok(packed.end()?)
            }
        }
    }
}

/// Joins the low seven bits of each byte.
#[inline(always)]
fn squeeze(word: u64) -> u64 {
    let word = word & !CONTINUES;
    let word = word - ((word & 0xff00_ff00_ff00_ff00) >> 1);
    let word = word - 3 * ((word & 0xffff_0000_ffff_0000) >> 2);
    u64::from(word as u32) | word >> 32 << 28
}

/// A varint of more than eight bytes, with its length.
#[inline(never)]
fn long_varint(bytes: &[u8]) -> Result<(u64, usize), Malformed> {
    // Every directory without a quota has two of these.
    if bytes.starts_with(b"\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01") {
        return Ok((u64::MAX, 10));
    }
    let length = 1 + bytes.iter().take(10).position(|&byte| byte < 0x80).ok_or(Malformed)?;
    Ok((bytes[..length].iter().rfold(0, |value, &byte| value << 7 | u64::from(byte & 0x7f)), length))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn varints_decode_alike_in_the_middle_and_at_the_end_of_a_buffer() {
        let cases: [(&[u8], u64); 5] = [
            (b"\x01", 1),
            (b"\x96\x01", 150),
            (b"\xc1\xff\xff\xff\x0f", 4_294_967_233),
            (b"\xff\xff\xff\xff\xff\xff\xff\x7f", (1 << 56) - 1),
            (b"\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01", u64::MAX),
        ];
        for (bytes, value) in cases {
            for more in [0, 9] {
                let buffer = [b"\x18", bytes, &vec![0xff; more + PADDING]].concat();
                for take in [Message::take_number, Message::take_usual::<1>, Message::take_usual::<5>] {
                    let mut message = Message::padded(&buffer);
                    assert_eq!(take(&mut message, 2), Ok(None));
                    assert_eq!((take(&mut message, 3), message.len()), (Ok(Some(value)), more));
                }
            }
        }
        assert_eq!(Message::padded(&[0xff; 11 + PADDING]).varint(), Err(Malformed));
    }

    #[test]
    fn the_padding_is_never_taken_for_a_field() {
        let mut empty = Message::padded(b"\x08\x01\x08\x01\x08\x01\x08");
        assert_eq!((empty.take_number(1), empty.take_usual::<1>(1), empty.end()), (Ok(None), Ok(None), Ok(())));
    }

    #[test]
    fn lengths_of_one_two_and_three_bytes_delimit_just_so_much() {
        let cases: [(&[u8], usize); 5] =
            [(b"\0", 0), (b"\x7f", 127), (b"\x80\x01", 128), (b"\xff\x7f", 16_383), (b"\x80\x80\x01", 16_384)];
        for (prefix, length) in cases {
            let buffer = [b"\x0a", prefix, &vec![0xff; length + PADDING]].concat();
            let take = |bytes| Message::padded(bytes).take_message(1).map(|found| found.map(Message::len));
            assert_eq!((take(&buffer), take(&buffer[..buffer.len() - 1])), (Ok(Some(length)), Err(Malformed)));
        }
    }

    #[test]
    fn a_field_that_runs_past_its_message_is_malformed() {
        let nested = Message::padded(b"\x02\x08\x96\x01 and more").delimited().unwrap();
        assert_eq!(nested.number(1), Err(Malformed));
    }

    #[test]
    fn repeated_numbers_may_be_packed_or_not() {
        let mut found = Vec::new();
        let message = Message::padded(b"\x10\x01\x12\x03\x02\x96\x01\x18\x09\x10\x04padding");
        let keep = |number| {
            found.push(number);
            Ok::<_, Malformed>(())
        };
        message.numbers(2, keep).unwrap();
        assert_eq!(found, [1, 2, 150, 4]);
    }
}
