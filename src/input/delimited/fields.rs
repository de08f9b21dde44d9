//! Lines to fields.
//!
//! `oiv` is no CSV writer. It does not quote a name for holding the delimiter, and before Hadoop 3.2
//! it quotes nothing. So `csv` splits at every delimiter, the columns are counted off from the
//! right, and whatever is left over is the path.

use std::borrow::Cow;
use std::ops::Range;

use bstr::ByteSlice;
use csv::{ByteRecord, ReaderBuilder, Terminator};
use memchr::memchr_iter;

use super::audit::Audit;
use super::dialect::{Column, Dialect, is_noise};
use crate::census::CensusError;
use crate::input::fault::{Fault, Reason};
use crate::input::feed::{Batch, Framing};

/// `oiv` follows a path by recursion, and cannot write a longer one.
const MAX_LINE_BYTES: usize = 16 << 20;
/// Takes the place of a delimiter of several bytes, since `csv` splits at one.
const STAND_IN: u8 = 0;

impl Dialect {
    fn starts_row(&self, line: &[u8]) -> bool {
        let line = line.trim_prefix(self.leftover());
        line.starts_with(b"/") || line.starts_with(b"\"/")
    }
}

impl Framing for &Dialect {
    /// Each batch gets a `csv::Reader`, which takes as long to make as fifty rows to read.
    const BATCH_BYTES: usize = 512 << 10;

    fn whole_records(&self, bytes: &[u8]) -> Result<(usize, u64), Fault> {
        // A line feed in a name is not always escaped, so end with a line that has a time in it.
        let last_time = bytes.rfind_byte(b'\n').and_then(|feed| bytes[..feed].rfind_byte(b':'));
        match last_time.and_then(|colon| Some(colon + bytes[colon..].find_byte(b'\n')? + 1)) {
            None if bytes.len() > MAX_LINE_BYTES => {
                Err(Fault::limit("a line is above 16 MiB, or has no time like 23:59"))
            }
            None => Ok((0, 0)),
            Some(length) => Ok((length, memchr_iter(b'\n', &bytes[..length]).count() as u64)),
        }
    }
}

/// The fields of one row.
pub struct Fields<'a> {
    dialect: &'a Dialect,
    record: &'a ByteRecord,
    /// For each column, the pieces of `record` that make it up; empty if each is one piece.
    pieces: &'a [Range<usize>],
    line: u64,
}

/// Calls `each` with every row in a batch of whole lines.
pub fn each_row(
    dialect: &Dialect,
    batch: Batch<'_>,
    audit: &mut Audit,
    mut each: impl FnMut(&Fields<'_>, &mut Audit) -> Result<(), Fault>,
) -> Result<(), Fault> {
    let (bytes, delimiter) = match dialect.delimiter[..] {
        [delimiter] => (Cow::Borrowed(batch.bytes), delimiter),
        _ => (Cow::Owned(with_stand_ins(batch.bytes, &dialect.delimiter)), STAND_IN),
    };
    let mut reader = ReaderBuilder::new()
        .has_headers(false)
        .flexible(true)
        .quoting(false)
        .delimiter(delimiter)
        .terminator(Terminator::Any(b'\n'))
        .from_reader(&*bytes);
    let mut record = ByteRecord::new();
    let mut pieces = Vec::new();
    let mut begun: Option<BrokenPath> = None;
    while reader.read_byte_record(&mut record).expect("bytes in memory, of any width, cannot fail") {
        let mut line = batch.start.records + reader.position().line() - 1;
        // Every row has a time, and no name a colon. So a line without one is the start of a path, or more of it.
        let is_part_of_path = |record: &ByteRecord| record.as_slice().rfind_byte(b':').is_none();
        if (begun.is_some() || dialect.starts_row(&record[0])) && is_part_of_path(&record) {
            let path = begun.get_or_insert(BrokenPath { first_line: line, last_line: line, text: Vec::new() });
            path.extend(line, &join(dialect, &record, 0..record.len()), audit);
            continue;
        }
        if let Some(mut path) = begun.take() {
            path.extend(line, &record[0], audit);
            record = [&path.text[..]].into_iter().chain(record.iter().skip(1)).collect();
            line = path.first_line;
        }
        let text = || join(dialect, &record, 0..record.len());
        let outcome = match find_pieces(dialect, &record, &mut pieces) {
            Some(()) => each(&Fields { dialect, record: &record, pieces: &pieces, line }, audit),
            None => Err(too_few_columns(dialect, line)),
        };
        let is_blank = || record.as_slice().iter().all(|byte| byte.is_ascii_whitespace() || *byte == b'"');
        if outcome.is_err() && !is_blank() && !is_noise(&text()) {
            return outcome;
        }
    }
    begun.map_or(Ok(()), |path| Err(too_few_columns(dialect, path.first_line)))
}

/// A path with line feeds in it, so far.
struct BrokenPath {
    first_line: u64,
    last_line: u64,
    text: Vec<u8>,
}

impl BrokenPath {
    fn extend(&mut self, line: u64, more: &[u8], audit: &mut Audit) {
        let is_first = self.text.is_empty();
        self.text.extend(std::iter::repeat_n(b'\n', (line - self.last_line) as usize));
        if !is_first && more.starts_with(b"/") {
            // The root's row continues no path, so then what is expected cannot be found.
            audit.expect_directory(if more == b"/" { b"" } else { &self.text }, self.first_line);
        }
        self.text.extend(more);
        self.last_line = line;
    }
}

impl<'a> Fields<'a> {
    /// A column's text, without its quotes; empty if the listing lacks the column.
    #[inline(always)]
    pub fn text(&self, column: Column) -> Cow<'a, [u8]> {
        let Some(place) = self.dialect.place(column) else { return Cow::Borrowed(&[]) };
        let is_usual = self.pieces.is_empty() && place > 0 && column != Column::Path;
        match is_usual.then(|| self.record[place].trim_ascii()) {
            Some(text) if !text.starts_with(b"\"") => Cow::Borrowed(text),
            _ => self.cleaned(column, place),
        }
    }

    fn cleaned(&self, column: Column, place: usize) -> Cow<'a, [u8]> {
        let mut text = match self.pieces.get(place) {
            None => Cow::Borrowed(&self.record[place]),
            Some(pieces) => join(self.dialect, self.record, pieces.clone()),
        };
        let leftover = if place == 0 { self.dialect.leftover() } else { &[] };
        if !leftover.is_empty() && text.starts_with(leftover) {
            text = Cow::Owned(text[leftover.len()..].to_vec());
        }
        // A space can end a name, but nothing else.
        if let (Cow::Borrowed(bytes), true) = (&text, column != Column::Path) {
            text = Cow::Borrowed(bytes.trim_ascii());
        }
        if text.starts_with(b"\"") {
            text = Cow::Owned(unquote(&text));
        }
        // That is how `oiv` spells line breaks.
        if column == Column::Path && text.find_byte(b'%').is_some() {
            text = Cow::Owned(text.replace("%x0D%x0A", "\r\n").replace("%x0A", "\n"));
        }
        text
    }

    /// The error for a column that cannot be understood.
    #[cold]
    pub fn fault(&self, column: Column, problem: &str) -> Fault {
        let text = self.text(column);
        let text: String = String::from_utf8_lossy(&text).chars().take(60).collect();
        bad_row(self.line, format_args!("{} {text:?} {problem}", column.name()))
    }

    /// The error for a row that is understood but cannot be counted.
    #[cold]
    pub fn refusal(&self, error: CensusError) -> Fault {
        Fault::from(error).at(format_args!("line {}", self.line))
    }
}

/// Works out which pieces make up which column, unless there is one each. `None` if too few.
#[inline]
fn find_pieces(dialect: &Dialect, record: &ByteRecord, pieces: &mut Vec<Range<usize>>) -> Option<()> {
    pieces.clear();
    if record.len().checked_sub(dialect.width)? == 0 {
        return Some(());
    }
    let path = dialect.place(Column::Path)?;
    let mut end = record.len();
    for _ in path + 1..dialect.width {
        // A user's name or a spreadsheet's date can hold a comma, and is then in quotes.
        let last = record.get(end.checked_sub(1)?)?.trim_ascii_end();
        let is_split = last.ends_with(b"\"") && !last.starts_with(b"\"");
        let start = if is_split { (0..end).rfind(|&piece| record[piece].starts_with(b"\""))? } else { end - 1 };
        pieces.push(start..end);
        end = start;
    }
    pieces.push(path..end);
    pieces.extend((0..path).rev().map(|place| place..place + 1));
    pieces.reverse();
    (path < end).then_some(())
}

fn join<'a>(dialect: &Dialect, record: &'a ByteRecord, pieces: Range<usize>) -> Cow<'a, [u8]> {
    match pieces.len() {
        1 => Cow::Borrowed(&record[pieces.start]),
        _ => Cow::Owned(pieces.map(|piece| &record[piece]).collect::<Vec<_>>().join(&dialect.delimiter[..])),
    }
}

fn unquote(quoted: &[u8]) -> Vec<u8> {
    quoted.trim_ascii_end()[1..].trim_suffix(b"\"").replace("\"\"", "\"")
}

/// From the right, like the columns: a path may end in part of the delimiter.
fn with_stand_ins(bytes: &[u8], delimiter: &[u8]) -> Vec<u8> {
    let mut pieces: Vec<&[u8]> = bytes.rsplit_str(delimiter).collect();
    pieces.reverse();
    pieces.join(&STAND_IN)
}

pub fn too_few_columns(dialect: &Dialect, line: u64) -> Fault {
    bad_row(line, format_args!("this is not a row of {} columns, with times like 23:59", dialect.width))
}

fn bad_row(line: u64, cause: std::fmt::Arguments<'_>) -> Fault {
    Fault::new(Reason::Corrupt, format_args!("line {line}: {cause}"), "mend that line, or make the listing again")
}
