//! Hands streams of records to threads, in batches of whole records.

use std::io::{self, Read};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use super::cores::Cores;
use super::fault::Fault;
use crate::parallel::in_parallel;

/// Bytes from a file, a pipe or a decompressor.
pub type Stream<'a> = Box<dyn Read + Send + 'a>;

/// How a stream divides into records.
pub trait Framing: Sync {
    /// How much a thread takes at a time. By default, what stays in a core's cache from being read to being decoded.
    const BATCH_BYTES: usize = 256 << 10;
    /// So many bytes of any value follow the records, both here and in a [`Batch`].
    const PADDING: usize = 0;

    /// The length of the whole records with which `bytes` starts, and their number.
    /// Fails once the first record is sure to be too long.
    fn whole_records(&self, bytes: &[u8]) -> Result<(usize, u64), Fault>;
}

/// Streams that threads take turns to read. Whoever reads a batch also decodes it.
pub struct Feed<'a, F> {
    inlets: Vec<Mutex<Inlet<'a>>>,
    framing: F,
    stopped: AtomicBool,
}

struct Inlet<'a> {
    stream: Option<Stream<'a>>,
    /// The start of a record that the last batch could not hold.
    carry: Vec<u8>,
    /// Where `carry` starts.
    next: Position,
}

/// A place in a stream.
#[derive(Clone, Copy, Default)]
pub struct Position {
    /// How many records come before it.
    pub records: u64,
    /// Its offset in the file.
    pub byte: u64,
}

/// Whole records.
#[derive(Clone, Copy)]
pub struct Batch<'a> {
    pub bytes: &'a [u8],
    pub start: Position,
}

/// One thread's end of a [`Feed`].
pub struct Batches<'f, 'a, F> {
    feed: &'f Feed<'a, F>,
    /// The sources still to drain, as indices that wrap round.
    turns: std::ops::Range<usize>,
    buffer: Vec<u8>,
    records_before: u64,
}

impl<'a, F: Framing> Feed<'a, F> {
    /// Each stream comes with its offset in the file.
    pub fn new(streams: impl IntoIterator<Item = (u64, Stream<'a>)>, framing: F) -> Self {
        let inlet = |(byte, stream)| {
            Mutex::new(Inlet { stream: Some(stream), carry: Vec::new(), next: Position { records: 0, byte } })
        };
        Self { inlets: streams.into_iter().map(inlet).collect(), framing, stopped: AtomicBool::new(false) }
    }

    /// Runs `work` on a thread for each core. If any fails, all stop, and the earliest fault wins.
    pub fn run<R: Send>(
        &self,
        cores: &Cores,
        work: impl Fn(&mut Batches<'_, 'a, F>) -> Result<R, Fault> + Sync,
    ) -> Result<Vec<R>, Fault> {
        let mut results = in_parallel(0..cores.count(), |thread| {
            let _core = cores.occupy();
            // Threads start far apart, so that they seldom wait for the same stream.
            let first = thread * self.inlets.len() / cores.count();
            let turns = first..first + self.inlets.len();
            let mut batches = Batches { feed: self, turns, buffer: Vec::new(), records_before: 0 };
            let result = work(&mut batches).inspect_err(|_| self.stop());
            (batches.records_before, result)
        });
        results.sort_by_key(|(position, _)| *position);
        results.into_iter().map(|(_, result)| result).collect()
    }

    /// Makes every thread's next batch its last.
    pub fn stop(&self) {
        self.stopped.store(true, Ordering::Relaxed);
    }

    pub fn is_stopped(&self) -> bool {
        self.stopped.load(Ordering::Relaxed)
    }

    /// For each stream: where its last whole record ends, and the bytes after that.
    pub fn into_ends(self) -> impl Iterator<Item = (Position, Vec<u8>)> {
        let inlets = self.inlets.into_iter().map(|inlet| inlet.into_inner().expect(POISONED));
        inlets.map(|inlet| (inlet.next, inlet.carry))
    }
}

impl<F: Framing> Batches<'_, '_, F> {
    pub fn next(&mut self) -> Result<Option<Batch<'_>>, Fault> {
        while !self.turns.is_empty() && !self.feed.is_stopped() {
            let mut inlet = self.feed.inlets[self.turns.start % self.feed.inlets.len()].lock().expect(POISONED);
            let start = inlet.next;
            self.records_before = start.records;
            match inlet.read_batch(&mut self.buffer, &self.feed.framing).map_err(|fault| fault.at_byte(start.byte))? {
                0 => self.turns.start += 1,
                length => {
                    return Ok(Some(Batch { bytes: &self.buffer[..length + F::PADDING], start }));
                }
            }
        }
        Ok(None)
    }
}

impl Inlet<'_> {
    /// Gives the length of the whole records now at the start of `buffer`; 0 at the end.
    fn read_batch<F: Framing>(&mut self, buffer: &mut Vec<u8>, framing: &F) -> Result<usize, Fault> {
        // A stream that has failed is not put back, so no other thread reads on after the fault.
        let Some(mut stream) = self.stream.take() else { return Ok(0) };
        let mut filled = self.carry.len();
        buffer.resize(F::BATCH_BYTES.max(filled * 2), 0);
        buffer.shrink_to(4 * F::BATCH_BYTES);
        buffer[..filled].copy_from_slice(&self.carry);
        loop {
            let room = buffer.len() - F::PADDING;
            filled += fill(&mut stream, &mut buffer[filled..room])?;
            let has_ended = filled < room;
            let (length, records) = framing.whole_records(&buffer[..filled + F::PADDING])?;
            if length > 0 || has_ended {
                self.carry = buffer[length..filled].to_vec();
                self.next = Position { records: self.next.records + records, byte: self.next.byte + length as u64 };
                self.stream = (!has_ended).then_some(stream);
                return Ok(length);
            }
            buffer.resize(filled + filled / 2, 0);
        }
    }
}

const POISONED: &str = "a panic in one thread ends the read";

/// Reads until `buffer` is full or the stream ends.
fn fill(stream: &mut impl Read, buffer: &mut [u8]) -> io::Result<usize> {
    let mut filled = 0;
    while filled < buffer.len() {
        match stream.read(&mut buffer[filled..])? {
            0 => break,
            length => filled += length,
        }
    }
    Ok(filled)
}
