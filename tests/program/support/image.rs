//! An fsimage as its sections, to be changed and put together again.

use std::io::Write;

use super::wire::{self, Message};

#[derive(Clone)]
pub struct Image {
    pub layout: i32,
    /// A Java class name, or nothing.
    pub codec: String,
    /// Each one's name and its bytes as stored.
    pub sections: Vec<(String, Vec<u8>)>,
}

impl Image {
    /// Sub-sections are dropped, since their parents hold the same bytes.
    pub fn parse(bytes: &[u8]) -> Self {
        let (rest, length) = bytes.split_last_chunk().unwrap();
        let summary = wire::split(&rest[rest.len() - u32::from_be_bytes(*length) as usize..]).remove(0);
        let text = |message: &Message, field| {
            String::from_utf8(message.all_bytes(field).collect::<Vec<_>>().concat()).unwrap()
        };
        let entries = summary.all_bytes(4).map(Message::parse);
        let sections = entries.map(|entry| (text(&entry, 1), bytes[entry.range()].to_vec()));
        Self {
            layout: summary.number(2) as i32,
            codec: text(&summary, 3),
            sections: sections.filter(|(name, _)| !name.ends_with("_SUB")).collect(),
        }
    }

    pub fn section(&mut self, name: &str) -> &mut Vec<u8> {
        &mut self.sections.iter_mut().find(|(own, _)| own == name).unwrap().1
    }

    pub fn with_section(mut self, name: &str, bytes: Vec<u8>) -> Self {
        *self.section(name) = bytes;
        self
    }

    /// Changes the records of an uncompressed section. A header, if it has one, is the first.
    pub fn edit(mut self, name: &str, change: impl FnOnce(&mut Vec<Message>)) -> Self {
        let mut records = wire::split(self.section(name));
        change(&mut records);
        self.with_section(name, wire::join(&records))
    }

    pub fn namespace_id(mut self) -> u64 {
        wire::split(self.section("NS_INFO"))[0].number(1)
    }

    pub fn in_namespace(self, id: u64) -> Self {
        self.edit("NS_INFO", |records| records[0].set(1, id))
    }

    /// `codec` is a class of `org.apache.hadoop.io.compress`.
    pub fn compressed(mut self, codec: &str, compress: impl Fn(&[u8]) -> Vec<u8>) -> Self {
        self.codec = format!("org.apache.hadoop.io.compress.{codec}");
        self.sections.iter_mut().for_each(|(_, bytes)| *bytes = compress(bytes));
        self
    }

    pub fn bytes(&self) -> Vec<u8> {
        self.bytes_with_index(|_| {})
    }

    /// `change` is given each entry of the index.
    pub fn bytes_with_index(&self, change: impl Fn(&mut Message)) -> Vec<u8> {
        <[_; 2]>::from(self.parts_with_index(change)).concat()
    }

    /// The magic with the sections, and the index. The format allows a gap between them.
    pub fn parts(&self) -> (Vec<u8>, Vec<u8>) {
        self.parts_with_index(|_| {})
    }

    fn parts_with_index(&self, change: impl Fn(&mut Message)) -> (Vec<u8>, Vec<u8>) {
        let mut body = b"HDFSIMG1".to_vec();
        let mut summary = wire::pair(1, self.layout.cast_unsigned().into()).with_bytes(3, &self.codec);
        for (name, bytes) in &self.sections {
            let named = Message::default().with_bytes(1, name);
            let mut entry = named.with_number(2, bytes.len() as u64).with_number(3, body.len() as u64);
            change(&mut entry);
            summary = summary.with_bytes(4, entry.encode());
            body.extend(bytes);
        }
        let index = wire::record(&summary.encode());
        (body, [&index[..], &(index.len() as u32).to_be_bytes()].concat())
    }
}

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}
