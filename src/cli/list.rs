//! `list`: the files themselves.

use std::io::{self, Write};
use std::num::NonZero;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::{Once, OnceLock};

use anyhow::ensure;
use clap::Args;

use super::filters::Filters;
use super::newest::NewestRows;
use super::options::Counting;
use super::output::{CsvRows, Field, Format, write_json};
use super::progress::with_progress;
use crate::input::{Input, Listed, Permissions, Sink, Wanted};
use crate::view::text::{printable, push_timestamp};

const COLUMNS: [&str; 11] = [
    "path",
    "bytes",
    "raw_bytes",
    "blocks",
    "user",
    "group",
    "modified",
    "accessed",
    "replication",
    "block_size",
    "permissions",
];

/// Print the small files themselves, as a stream and in no particular order.
#[derive(Args)]
#[command(after_help = "\
Examples:
  hdfs-smallfiles-exporter list /srv/fsimage --under /warehouse/sales.db/events --newest 20
  hdfs-smallfiles-exporter list /srv/fsimage --user etl --older-than 1y --format json
  hdfs-smallfiles-exporter list /srv/fsimage --all --format csv > files.csv")]
pub struct ListArgs {
    /// An fsimage, a listing from `hdfs oiv -p Delimited` (gzipped too, or - for standard input),
    /// or a folder, meaning its newest checkpoint.
    input: PathBuf,
    /// Print every file, small or not.
    #[arg(long)]
    all: bool,
    /// Print the directories instead of the files.
    #[arg(long, conflicts_with = "unread_for")]
    directories: bool,
    /// Print only this many, the last written first.
    #[arg(long, value_name = "N")]
    newest: Option<NonZero<usize>>,
    /// How to print the rows; json is JSON Lines.
    #[arg(long, default_value = "table")]
    format: Format,
    #[command(flatten)]
    filters: Filters,
}

impl ListArgs {
    pub fn run(&self, counting: &Counting) -> anyhow::Result<()> {
        let mut options = self.filters.read_options(counting)?;
        let input = Input::open(&self.input, &options)?;
        let file = input.path().to_owned();
        // Anywhere else, the rows may end up on the terminal with the bar.
        if Path::new("/dev/stdout").is_file() {
            options = with_progress(&options, &input);
        }
        let max_bytes = if self.all { u64::MAX } else { options.rules.small_file_limit.0 };
        let wanted = Wanted { under: self.filters.under.path(), max_bytes: (!self.directories).then_some(max_bytes) };
        let output = Output { format: self.format, header: Once::new(), error: OnceLock::new() };
        let newest = self.newest.map(NewestRows::new);
        let is_found = match &newest {
            Some(newest) => input.list(&options, wanted, || newest)?,
            None => input.list(&options, wanted, || Printer::new(&output))?,
        };
        ensure!(is_found, self.filters.under.not_found(&file));
        newest.into_iter().for_each(|newest| newest.pour_into(Printer::new(&output)));
        _ = output.write(b"");
        output.error.into_inner().map_or(Ok(()), |error| Err(error.into()))
    }
}

/// Standard output, which all threads share.
struct Output {
    format: Format,
    /// It waits for the first row, so that bad input prints nothing.
    header: Once,
    error: OnceLock<io::Error>,
}

impl Output {
    fn write(&self, rows: &[u8]) -> ControlFlow<()> {
        let mut out = io::stdout().lock();
        let mut header = Ok(());
        self.header.call_once(|| match self.format {
            Format::Table => header = write_line(&mut out, ["bytes", "user", "group", "modified", "path"]),
            Format::Csv => header = writeln!(out, "{}", COLUMNS.join(",")),
            Format::Json => {}
        });
        match header.and_then(|()| out.write_all(rows)) {
            Ok(()) => ControlFlow::Continue(()),
            Err(error) => ControlFlow::Break(_ = self.error.set(error)),
        }
    }
}

/// Formats rows on one thread.
struct Printer<'a> {
    output: &'a Output,
    csv: CsvRows<Vec<u8>>,
    lines: Vec<u8>,
    modified: Remembered<i64>,
    accessed: Remembered<i64>,
    permissions: Remembered<(Permissions, bool)>,
}

/// The last value printed in a column, and its text. The files of one job tend to share it.
struct Remembered<T>(Option<T>, String);

impl<T: Copy + PartialEq> Remembered<T> {
    #[inline]
    fn field(&mut self, value: Option<T>, push_text: impl FnOnce(T, &mut String)) -> Field<'_> {
        let Some(value) = value else { return Field::Absent };
        if self.0 != Some(value) {
            self.0 = Some(value);
            self.1.clear();
            push_text(value, &mut self.1);
        }
        Field::Figure(self.1.as_str().into())
    }
}

impl<'a> Printer<'a> {
    fn new(output: &'a Output) -> Self {
        let [modified, accessed] = [(); 2].map(|()| Remembered(None, String::new()));
        let permissions = Remembered(None, String::new());
        Self { output, csv: CsvRows::new(Vec::new()), lines: Vec::new(), modified, accessed, permissions }
    }
}

impl Sink for Printer<'_> {
    fn take(&mut self, &Listed { path, user, group, modified, permissions, file }: &Listed<'_>) {
        let permissions = permissions.map(|permissions| (permissions, file.is_none()));
        let (written, accessed) =
            (self.modified.field(Some(modified), push_timestamp), file.and_then(|it| it.accessed));
        // A file that nobody has read most often has one time for both.
        let read =
            if accessed == Some(modified) { written.clone() } else { self.accessed.field(accessed, push_timestamp) };
        let row = [
            path.into(),
            file.map_or(Field::Absent, |file| Field::Bytes(file.bytes)),
            file.and_then(|file| file.raw_bytes).map_or(Field::Absent, Field::Bytes),
            file.map_or(Field::Absent, |file| file.blocks.into()),
            user.into(),
            group.into(),
            written,
            read,
            file.map_or(Field::Absent, |file| Field::Count(file.replication)),
            file.map_or(Field::Absent, |file| Field::Bytes(file.block_size)),
            self.permissions.field(permissions, |(it, is_directory), text| text.extend(it.letters(is_directory))),
        ];
        let outcome = match self.output.format {
            Format::Table => {
                let names = [user, group, path].map(printable);
                write_line(&mut self.lines, [&row[1].shown(), &names[0], &names[1], &row[6].shown(), &names[2]])
            }
            Format::Csv => self.csv.write(&row),
            Format::Json => write_json(&mut self.lines, &COLUMNS, &row).and_then(|()| self.lines.write_all(b"\n")),
        };
        outcome.expect("a Vec takes any bytes");
    }

    fn flush(&mut self) -> ControlFlow<()> {
        if self.output.format == Format::Csv {
            let empty = CsvRows::new(std::mem::take(&mut self.lines));
            self.lines = std::mem::replace(&mut self.csv, empty).into_inner().expect("a Vec takes any bytes");
        }
        if !self.lines.is_empty() {
            self.output.write(&self.lines)?;
            self.lines.clear();
        }
        ControlFlow::Continue(())
    }
}

/// A stream cannot be measured first, so the widths are fixed and the path comes last.
fn write_line(mut out: impl Write, [bytes, user, group, modified, path]: [&str; 5]) -> io::Result<()> {
    writeln!(out, "{bytes:>10}  {user:12}  {group:12}  {modified:20}  {path}")
}
