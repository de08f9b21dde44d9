//! Rows for programs and spreadsheets.

use core::fmt::NumBuffer;
use std::io::{self, IsTerminal, Write};

use csv::ByteRecord;

use super::Field;
use crate::view::text::printable;

/// Writes rows as CSV.
pub struct CsvRows<W: Write> {
    writer: csv::Writer<W>,
    record: ByteRecord,
    is_for_terminal: bool,
}

impl<W: Write> CsvRows<W> {
    pub fn new(out: W) -> Self {
        Self {
            writer: csv::Writer::from_writer(out),
            record: ByteRecord::new(),
            is_for_terminal: io::stdout().is_terminal(),
        }
    }

    pub fn write(&mut self, row: &[Field<'_>]) -> io::Result<()> {
        self.record.clear();
        for field in row {
            match field {
                Field::Text(text) => self.push_text(text),
                Field::Count(number) | Field::Bytes(number) => {
                    self.record.push_field(number.format_into(&mut NumBuffer::new()).as_bytes())
                }
                Field::Change(number) => self.record.push_field(number.format_into(&mut NumBuffer::new()).as_bytes()),
                Field::Figure(words) => self.record.push_field(words.as_bytes()),
                Field::Absent => self.record.push_field(b""),
            }
        }
        self.writer.write_byte_record(&self.record).map_err(|error| match error.into_kind() {
            csv::ErrorKind::Io(error) => error,
            other => unreachable!("every row has the header's columns: {other:?}"),
        })
    }

    pub fn into_inner(self) -> io::Result<W> {
        self.writer.into_inner().map_err(csv::IntoInnerError::into_error)
    }

    fn push_text(&mut self, text: &str) {
        let text = if self.is_for_terminal { printable(text) } else { text.into() };
        // A spreadsheet would take it for a formula.
        if text.starts_with(['=', '+', '-', '@', '\t', '\r', '\n']) {
            self.record.push_field(format!("'{text}").as_bytes());
        } else {
            self.record.push_field(text.as_bytes());
        }
    }
}

/// Writes a row as a JSON object, with its names exactly and without what is absent.
///
/// The columns' names are plain, and looking through them for what to escape would take a fifth of `list`'s time.
pub fn write_json(mut out: impl Write, columns: &[&str], row: &[Field<'_>]) -> io::Result<()> {
    out.write_all(b"{")?;
    let present = columns.iter().zip(row).filter(|(_, field)| !matches!(field, Field::Absent));
    for (place, (column, field)) in present.enumerate() {
        out.write_all(if place == 0 { b"\"" } else { b",\"" })?;
        out.write_all(column.as_bytes())?;
        out.write_all(b"\":")?;
        match field {
            Field::Text(text) | Field::Figure(text) => serde_json::to_writer(&mut out, text)?,
            Field::Count(number) | Field::Bytes(number) => serde_json::to_writer(&mut out, number)?,
            Field::Change(number) => serde_json::to_writer(&mut out, number)?,
            Field::Absent => {}
        }
    }
    out.write_all(b"}")
}
