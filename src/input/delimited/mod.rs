//! The text that `hdfs oiv -p Delimited` writes, from Hadoop 2.7 on.

mod audit;
mod count;
mod dates;
mod dialect;
mod fields;
mod list;
mod numbers;
mod row;

use std::fs::File;
use std::io::{self, Read, Seek};
use std::ops::ControlFlow;
use std::path::Path;

use bstr::ByteSlice;
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;
use foldhash::HashSet;

use super::erasure::system_policy_names;
use super::fault::{Fault, Reason};
use super::feed::{Batch, Feed, Position, Stream};
use super::{Sink, Wanted, sniff};
use crate::census::{Builder, Census, CensusError, Conclusion, Directory, Origin, Renames, Terms};
use crate::config::HOUR;
use crate::input::Progress;
use crate::input::cores::Cores;
use audit::Audit;
use count::{Registry, RowCounter};
use dates::Spellings;
use dialect::{Column, Dialect};
use fields::{Fields, each_row};
use list::RowLister;
pub use list::Sieve;
use row::{Row, RowParser};

/// How much is looked at to tell how a listing is written.
const HEAD_BYTES: u64 = 256 << 10;
/// The zone furthest from UTC.
const MAX_ZONE_OFFSET: i64 = 14 * HOUR;

pub struct Listing {
    rows: Stream<'static>,
    is_gzipped: bool,
    /// What comes before the first row.
    preamble: Vec<u8>,
    dialect: Dialect,
    spellings: Spellings,
    zone_offset: i64,
    /// How far its times may be out, for want of the exact zone.
    doubt: i64,
    /// The groups of the first rows.
    groups: HashSet<Vec<u8>>,
}

/// Takes the rows that one thread finds.
trait RowSink {
    type Output: Send;

    fn row(&mut self, row: &Row<'_>, fields: &Fields<'_>) -> Result<(), CensusError>;
    /// Called after each batch. Breaking ends the read.
    fn flush(&mut self) -> Result<ControlFlow<()>, CensusError>;
    fn finish(self) -> Result<Self::Output, CensusError>;
}

impl Listing {
    pub fn open(bytes: impl Read + Send + 'static, is_gzipped: bool, path: &Path) -> Result<Self, Fault> {
        let bytes: Stream<'static> = if is_gzipped { Box::new(MultiGzDecoder::new(bytes)) } else { Box::new(bytes) };
        let mut text = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes);
        let mut head = Vec::new();
        text.by_ref().take(HEAD_BYTES).read_to_end(&mut head)?;
        sniff::require_text(&head, path, is_gzipped)?;
        let (dialect, preamble) = Dialect::detect(&head)?;
        let preamble = head.drain(..preamble).collect();

        let mut spellings = Spellings::all();
        let mut epoch = None;
        let mut groups = HashSet::default();
        let sample = &head[..head.rfind_byte(b'\n').map_or(0, |feed| feed + 1)];
        // Whatever is wrong with these rows is reported when they are read.
        let _ = each_row(
            &dialect,
            Batch { bytes: sample, start: Position::default() },
            &mut Audit::default(),
            |fields, _| {
                spellings.narrow(&fields.text(Column::ModificationTime));
                groups.insert(fields.text(Column::GroupName).into_owned());
                if epoch.is_none()
                    && *fields.text(Column::PreferredBlockSize) == *b"0"
                    && *fields.text(Column::NsQuota) != *b"0"
                {
                    epoch = Some(fields.text(Column::AccessTime).into_owned());
                }
                Ok(())
            },
        );
        // A directory's access time is 0, so it shows the zone's offset as it was in 1970.
        let zone_offset =
            epoch.and_then(|epoch| spellings.parse(&epoch).ok()).filter(|offset| offset.abs() <= MAX_ZONE_OFFSET);
        let doubt = if zone_offset.is_some() { 2 * HOUR } else { MAX_ZONE_OFFSET };
        Ok(Self {
            rows: Box::new(io::Cursor::new(head).chain(text)),
            is_gzipped,
            preamble,
            dialect,
            spellings,
            zone_offset: zone_offset.unwrap_or(0),
            doubt,
            groups,
        })
    }

    /// Its text in a temporary file that has no name.
    pub fn spooled(self) -> Result<File, Fault> {
        let mut file = tempfile::tempfile()?;
        io::copy(&mut io::Cursor::new(self.preamble).chain(self.rows), &mut file)?;
        file.rewind()?;
        Ok(file)
    }

    pub fn count(self, terms: &Terms, progress: &dyn Progress, cores: &Cores) -> Result<Census, Fault> {
        let (mut terms, has_zone) = (terms.clone(), self.doubt < MAX_ZONE_OFFSET);
        let future = terms.cutoffs.dated_until.saturating_add(self.doubt);
        terms.cutoffs.dated_until = future;
        let (builder, registry) = (Builder::new(terms, 0, 0)?, Registry::default());
        let (last_births, audit) =
            self.read(progress, cores, || RowCounter::new(builder.counter(), &registry, future))?;
        let conclusion = Conclusion {
            origin: Origin::Listing { last_birth: last_births.into_iter().max().unwrap_or(0), has_zone },
            snapshot_roots: Vec::new(),
            renames: Renames::default(),
            policy_names: system_policy_names(),
        };
        let census = builder.finish(conclusion, |key| registry.owner(key))?.0;
        audit.require_rows_of(census.tree().span(Directory::ROOT).len() as u64)?;
        Ok(census)
    }

    /// `false` if there is no such directory as is wanted.
    pub fn list<S: Sink>(
        self,
        (wanted, sieve): (Wanted<'_>, &Sieve<'_>),
        progress: &dyn Progress,
        cores: &Cores,
        new_sink: &(impl Fn() -> S + Sync),
    ) -> Result<bool, Fault> {
        Ok(self.read(progress, cores, || RowLister::new(new_sink(), wanted, sieve))?.0.contains(&true))
    }

    /// Gives every row to a sink.
    fn read<S: RowSink>(
        self,
        progress: &dyn Progress,
        cores: &Cores,
        new_sink: impl Fn() -> S + Sync,
    ) -> Result<(Vec<S::Output>, Audit), Fault> {
        let Self { rows, is_gzipped, preamble, dialect, spellings, zone_offset, groups, .. } = self;
        let lines_before = memchr::memchr_iter(b'\n', &preamble).count() as u64;
        if is_gzipped {
            progress.start(None);
        }
        let read_batch = |mut batch: Batch<'_>, parser: &mut RowParser<'_>, sink: &mut S, audit: &mut Audit| {
            progress.advance(batch.bytes.len() as u64);
            batch.start.records += lines_before;
            each_row(&dialect, batch, audit, |fields, audit| {
                let row = parser.parse(fields)?;
                audit.note(&row);
                sink.row(&row, fields).map_err(|error| fields.refusal(error))
            })?;
            Ok::<_, Fault>(sink.flush()?)
        };

        let feed = Feed::new([(preamble.len() as u64, rows)], &dialect);
        let results = feed.run(cores, |batches| {
            let (mut parser, mut sink, mut audit) =
                (RowParser::new(&spellings, zone_offset), new_sink(), Audit::default());
            while let Some(batch) = batches.next()? {
                if read_batch(batch, &mut parser, &mut sink, &mut audit)?.is_break() {
                    feed.stop();
                }
            }
            Ok((sink.finish()?, audit))
        })?;
        let (mut outputs, mut audit) = (Vec::new(), Audit::default());
        for (output, own) in results {
            outputs.push(output);
            audit.add(own);
        }
        let was_stopped = feed.is_stopped();
        for (start, mut rest) in feed.into_ends().filter(|_| !was_stopped) {
            if start.records == 0 && rest.trim_ascii().is_empty() {
                return Err(Fault::incomplete("it has a header but no rows"));
            }
            if !rest.ends_with(b"\n") {
                rest.push(b'\n');
                require_whole_last_row(&dialect, &rest, &groups)?;
            }
            let (mut parser, mut sink) = (RowParser::new(&spellings, zone_offset), new_sink());
            let _ = read_batch(Batch { bytes: &rest, start }, &mut parser, &mut sink, &mut audit)?;
            outputs.push(sink.finish()?);
            audit.check(&dialect)?;
        }
        Ok((outputs, audit))
    }
}

/// `oiv` ends every row, but an editor may not. A row that ends in a known group is taken as whole.
fn require_whole_last_row(dialect: &Dialect, lines: &[u8], groups: &HashSet<Vec<u8>>) -> Result<(), Fault> {
    let last = lines.lines_with_terminator().next_back().unwrap_or_default();
    let mut is_whole = true;
    let parsed =
        each_row(dialect, Batch { bytes: last, start: Position::default() }, &mut Audit::default(), |fields, _| {
            is_whole = groups.is_empty() || groups.contains(&*fields.text(Column::GroupName));
            Ok(())
        });
    if parsed.is_ok() && is_whole {
        return Ok(());
    }
    let remedy = "wait for it to be finished, or make it again; if that row is whole, end it with a line feed";
    Err(Fault::new(Reason::Incomplete, "it is cut short in the middle of its last row", remedy))
}
