//! A section's records: each is a varint length and then a message.

use std::io::{BufRead, BufReader, Read};
use std::ops::Range;

use super::MAX_RECORD_BYTES;
use super::wire::{Malformed, Message, PADDING};
use crate::input::cores::Cores;
use crate::input::fault::Fault;
use crate::input::feed::{Batch, Batches, Feed, Framing, Stream};

/// Reads records one at a time, which suits the small sections.
pub struct Records<'a> {
    stream: BufReader<Stream<'a>>,
    record: Vec<u8>,
    /// Where the last record starts, and where the next does.
    offsets: Range<u64>,
}

impl<'a> Records<'a> {
    pub fn new((start, stream): (u64, Stream<'a>)) -> Self {
        Self { stream: BufReader::new(stream), record: Vec::new(), offsets: start..start }
    }

    /// Where the last record starts.
    pub fn offset(&self) -> u64 {
        self.offsets.start
    }

    pub fn next(&mut self) -> Result<Option<Message<'_>>, Fault> {
        if self.stream.fill_buf()?.is_empty() { Ok(None) } else { self.expect().map(Some) }
    }

    /// A record that the format or an earlier record has promised.
    pub fn expect(&mut self) -> Result<Message<'_>, Fault> {
        self.record.clear();
        self.offsets.start = self.offsets.end;
        for byte in self.stream.by_ref().bytes().take(10) {
            let byte = byte?;
            self.record.push(byte);
            if byte < 0x80 {
                break;
            }
        }
        self.offsets.end += self.record.len() as u64;
        // These bytes end no varint, so one that is cut short stays so.
        self.record.extend([0x80; PADDING]);
        let length = allowed_length(Message::padded(&self.record).varint().map_err(|Malformed| ends_early())?)?;
        self.offsets.end += length;
        self.record.clear();
        if self.stream.by_ref().take(length).read_to_end(&mut self.record)? as u64 != length {
            return Err(ends_early());
        }
        self.record.extend([0; PADDING]);
        Ok(Message::padded(&self.record))
    }

    /// The records not yet read, and where they start.
    pub fn into_stream(self) -> (u64, Stream<'a>) {
        (self.offsets.end, Box::new(self.stream))
    }
}

/// The framing of the large sections, which are read in batches.
pub struct LengthPrefixed;

impl Framing for LengthPrefixed {
    const PADDING: usize = PADDING;

    fn whole_records(&self, bytes: &[u8]) -> Result<(usize, u64), Fault> {
        let mut rest = Message::padded(bytes);
        let mut records = 0;
        loop {
            let mut unfinished = rest;
            if rest.delimited().is_ok() {
                records += 1;
                continue;
            }
            let left = unfinished.len();
            match unfinished.varint() {
                // A bad record is refused once it is the first, which tells where it is.
                _ if records > 0 => {}
                // Its length may be cut short too.
                _ if left < 10 => {}
                length => allowed_length(length?).map(drop)?,
            }
            return Ok((bytes.len() - PADDING - left, records));
        }
    }
}

/// Runs `work` on a thread for each core until the streams are used up. Also counts the records.
pub fn in_batches<'a, R: Send>(
    streams: Vec<(u64, Stream<'a>)>,
    cores: &Cores,
    work: impl Fn(&mut Batches<'_, 'a, LengthPrefixed>) -> Result<R, Fault> + Sync,
) -> Result<(Vec<R>, u64), Fault> {
    let feed = Feed::new(streams, LengthPrefixed);
    let results = feed.run(cores, work)?;
    let ends = feed
        .into_ends()
        .map(|(end, rest)| if rest.is_empty() { Ok(end.records) } else { Err(ends_early().at_byte(end.byte)) });
    Ok((results, ends.sum::<Result<_, _>>()?))
}

/// Gives each record of a batch to `each`, and says where one fails.
#[inline(always)]
pub fn each_record<'a>(batch: Batch<'a>, mut each: impl FnMut(Message<'a>) -> Result<(), Fault>) -> Result<(), Fault> {
    let mut records = Message::padded(batch.bytes);
    while !records.is_empty() {
        let left = records.len();
        each(records.delimited()?)
            .map_err(|fault| fault.at_byte(batch.start.byte + (batch.bytes.len() - PADDING - left) as u64))?;
    }
    Ok(())
}

fn allowed_length(length: u64) -> Result<u64, Fault> {
    if length > MAX_RECORD_BYTES as u64 { Err(Fault::limit("a record is above 128 MiB")) } else { Ok(length) }
}

fn ends_early() -> Fault {
    Fault::corrupt("it ends before its last record does")
}
