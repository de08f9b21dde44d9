//! The index at the end of an image, and the sections that it lists.

use std::fs::File;
use std::io;
use std::ops::Range;
use std::os::unix::fs::FileExt;

use super::codec::Codec;
use super::records::Records;
use super::wire::{Malformed, Message, PADDING};
use crate::input::Progress;
use crate::input::extent::Extent;
use crate::input::fault::{Fault, Reason};
use crate::input::feed::Stream;
use crate::input::sniff::IMAGE_MAGIC;

/// An index with the usual twelve sub-sections of each kind takes about a kilobyte.
const MAX_INDEX_BYTES: u64 = 1 << 20;
/// Each sub-section gets a decompressor; with more than this, their parent is read instead.
const MAX_SUB_SECTIONS: usize = 1024;

pub struct Container {
    pub file: File,
    pub layout_version: i32,
    pub codec: Option<Codec>,
    sections: Vec<(Vec<u8>, Range<u64>)>,
}

impl Container {
    pub fn open(file: File, size: u64) -> Result<Self, Fault> {
        // The index is written last, so in an unfinished copy it is garbage.
        let cut_short =
            || Fault::incomplete(format_args!("it is cut short at byte {size}, or the index at its end is damaged"));
        let first_section = IMAGE_MAGIC.len() as u64;
        let index_end = size.checked_sub(4).ok_or_else(cut_short)?;
        let mut length = [0; 4];
        file.read_exact_at(&mut length, index_end).map_err(|_| cut_short())?;
        let length = u64::from(u32::from_be_bytes(length));
        if length > MAX_INDEX_BYTES || first_section + length > index_end {
            return Err(cut_short());
        }
        let mut index = vec![0; length as usize];
        file.read_exact_at(&mut index, index_end - length).map_err(|_| cut_short())?;
        index.extend([0; PADDING]);
        let summary = FileSummary::decode(Message::padded(&index), first_section..index_end - length)
            .map_err(|Malformed| cut_short())?;
        if summary.container_version != 1 {
            let cause = format!("its container has version {}, and only 1 is known", summary.container_version);
            return Err(Fault::new(Reason::Unsupported, cause, "give a listing from `hdfs oiv -p Delimited`"));
        }
        Ok(Self {
            layout_version: summary.layout_version,
            codec: Codec::named(summary.codec)?,
            sections: summary.sections,
            file,
        })
    }

    /// A section's length on disk, if it is listed.
    pub fn length(&self, name: &str) -> Option<u64> {
        self.ranges(name).next().map(|range| range.end - range.start)
    }

    /// Gives a section's records to `read`. One that is not listed has none.
    pub fn read<T>(&self, name: &str, read: impl FnOnce(&mut Records<'_>) -> Result<T, Fault>) -> Result<T, Fault> {
        let mut records = Records::new(self.stream(self.ranges(name).next().unwrap_or_default(), &())?);
        read(&mut records).map_err(|fault| fault.at_byte(records.offset()).at(self.section(name)))
    }

    /// For an error. Offsets in a compressed section count on from its start as if it were not.
    pub fn section(&self, name: &str) -> String {
        format!("section {name}{}", if self.codec.is_some() { ", unpacked" } else { "" })
    }

    /// A section as one or more streams that can be read side by side, each with its offset.
    pub fn streams<'a>(&'a self, name: &str, progress: &'a dyn Progress) -> io::Result<Vec<(u64, Stream<'a>)>> {
        let whole = self.ranges(name).next().unwrap_or_default();
        let sub_name = format!("{name}_SUB");
        // Sub-sections slice the very bytes of their parent, so only one or the other is read.
        let slices: Vec<_> = self.ranges(&sub_name).collect();
        let end = slices.iter().try_fold(whole.start, |end, slice| (slice.start == end).then_some(slice.end));
        let is_sliced = end == Some(whole.end) && (1..=MAX_SUB_SECTIONS).contains(&slices.len());
        let ranges = if is_sliced { slices } else { vec![whole] };
        ranges.into_iter().map(|range| self.stream(range, progress)).collect()
    }

    fn ranges(&self, name: &str) -> impl Iterator<Item = Range<u64>> {
        self.sections.iter().filter(move |(found, _)| found == name.as_bytes()).map(|(_, range)| range.clone())
    }

    fn stream<'a>(&'a self, range: Range<u64>, progress: &'a dyn Progress) -> io::Result<(u64, Stream<'a>)> {
        let (start, length) = (range.start, range.end - range.start);
        let bytes = Extent { file: &self.file, range, progress };
        match self.codec {
            Some(codec) if length > 0 => Ok((start, codec.decoder(bytes, length)?)),
            _ => Ok((start, Box::new(bytes))),
        }
    }
}

/// Hadoop's `FileSummary`.
struct FileSummary<'a> {
    container_version: u64,
    layout_version: i32,
    codec: &'a [u8],
    sections: Vec<(Vec<u8>, Range<u64>)>,
}

impl<'a> FileSummary<'a> {
    fn decode(mut index: Message<'a>, bounds: Range<u64>) -> Result<Self, Malformed> {
        let summary = index.delimited()?;
        index.end()?;
        let mut sections = Vec::new();
        summary.messages(4, |entry| {
            let (name, length, start) = (entry.message(1)?, entry.number(2)?, entry.number(3)?);
            let end = start.checked_add(length).filter(|&end| start >= bounds.start && end <= bounds.end);
            end.map(|end| sections.push((name.bytes().to_vec(), start..end))).ok_or(Malformed)
        })?;
        if sections.is_empty() {
            return Err(Malformed);
        }
        Ok(Self {
            container_version: summary.number(1)?,
            // A negative number, in an unsigned field of 32 bits.
            layout_version: summary.number(2)? as i32,
            codec: summary.message(3)?.bytes(),
            sections,
        })
    }
}
