//! Lines to fields.
//!
//! `oiv` is no CSV writer. It does not quote a name for holding the delimiter, and before Hadoop 3.2
//! it quotes nothing. So `csv` splits at every delimiter, the columns are counted off from the
//! right, and whatever is left over is the path.

use std::borrow::Cow;
use std::ops::Range;

use bstr::ByteSlice;
use csv::{ByteRecord, ReaderBuilder, Terminator};
use memchr::{memchr_iter, memrchr_iter};

use super::dialect::{Column, Dialect, is_noise};
use crate::census::{CensusError, MAX_PATH_BYTES};
use crate::input::fault::{Fault, Reason};
use crate::input::feed::{Batch, Framing};

const MAX_LINE_BYTES: usize = 1 << 20;
/// Takes the place of a delimiter of several bytes, since `csv` splits at one.
const STAND_IN: u8 = 0;

impl Dialect {
    fn starts_row(&self, line: &[u8]) -> bool {
        let line = line.strip_prefix(self.leftover()).unwrap_or(line);
        line.starts_with(b"/") || line.starts_with(b"\"/")
    }
}

impl Framing for &Dialect {
    fn whole_records(&self, bytes: &[u8]) -> Result<(usize, u64), Fault> {
        // A line feed in a name is not always escaped, so end where a row begins, if possible.
        let mut ends = memrchr_iter(b'\n', bytes).map(|feed| feed + 1);
        let length = ends.clone().take(64).find(|&end| self.starts_row(&bytes[end..])).or_else(|| ends.next());
        match length {
            None if bytes.len() > MAX_LINE_BYTES => Err(Fault::limit("a line is above 1 MiB")),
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
    mut each: impl FnMut(&Fields<'_>) -> Result<(), Fault>,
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
    // The line on which a path with a line feed in it began, and that path so far.
    let mut begun: Option<(u64, Vec<u8>)> = None;
    while reader.read_byte_record(&mut record).expect("bytes in memory, of any width, cannot fail") {
        let mut line = batch.records_before + reader.position().line() - 1;
        if let Some((first_line, path)) = begun.take() {
            if dialect.starts_row(&record[0]) {
                return Err(too_few_columns(dialect, first_line));
            }
            let path =
                [&path, &b"\n".repeat((line - first_line) as usize - memchr_iter(b'\n', &path).count()), &record[0]]
                    .concat();
            record = [&path[..]].into_iter().chain(record.iter().skip(1)).collect();
            line = first_line;
        }
        let text = || join(dialect, &record, 0..record.len());
        if record.len() == 1 && dialect.starts_row(&record[0]) && record[0].len() < MAX_PATH_BYTES {
            begun = Some((line, record[0].to_vec()));
            continue;
        }
        let outcome = match find_pieces(dialect, &record, &mut pieces) {
            Some(()) => each(&Fields { dialect, record: &record, pieces: &pieces, line }),
            None => Err(too_few_columns(dialect, line)),
        };
        let is_blank = || record.as_slice().iter().all(|byte| byte.is_ascii_whitespace() || *byte == b'"');
        if outcome.is_err() && !is_blank() && !is_noise(&text()) {
            return outcome;
        }
    }
    begun.map_or(Ok(()), |(line, _)| Err(too_few_columns(dialect, line)))
}

impl<'a> Fields<'a> {
    /// A column's text, without its quotes; empty if the listing lacks the column.
    #[inline]
    pub fn text(&self, column: Column) -> Cow<'a, [u8]> {
        let Some(place) = self.dialect.place(column) else { return Cow::Borrowed(&[]) };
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
        if column == Column::Path && text.contains(&b'%') {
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
    let inner = &quoted.trim_ascii_end()[1..];
    let inner = inner.strip_suffix(b"\"").unwrap_or(inner);
    inner.replace("\"\"", "\"")
}

/// From the right, like the columns: a path may end in part of the delimiter.
fn with_stand_ins(bytes: &[u8], delimiter: &[u8]) -> Vec<u8> {
    let mut pieces: Vec<&[u8]> = bytes.rsplit_str(delimiter).collect();
    pieces.reverse();
    pieces.join(&STAND_IN)
}

fn too_few_columns(dialect: &Dialect, line: u64) -> Fault {
    bad_row(line, format_args!("this is not a row of {} columns", dialect.width))
}

fn bad_row(line: u64, cause: std::fmt::Arguments<'_>) -> Fault {
    Fault::new(Reason::Corrupt, format_args!("line {line}: {cause}"), "mend that line, or make the listing again")
}
