//! Small files that unpack to more than the 1 GB that the program is given.

use std::fs::File;

use crate::hostile::{assert_right_or_refused, sample, survive, survive_file};
use crate::support::wire::{self, Message, pair};
use crate::support::{
    Image, Namespace, ROOT_ID, Sandbox, directory_record, entry_record, features, file_record, fixture, gzip,
    run_capped,
};

/// So many names of this length take 1.2 GB.
const LONG_NAMES: (u64, usize) = (20_000, 60_000);

fn zstd(bytes: &[u8]) -> Vec<u8> {
    zstd::bulk::compress(bytes, 1).unwrap()
}

/// Frames of records that each end in a long name. Noise keeps them from expanding suspiciously much.
fn with_long_names(records: impl Iterator<Item = Message>, field: u64) -> Vec<u8> {
    let (mut random, padding) = (fastrand::Rng::with_seed(1), "a".repeat(LONG_NAMES.1));
    let packed_padding = zstd(padding.as_bytes());
    let frames = records.map(|record| {
        let noise: String = (0..300).map(|_| random.alphanumeric()).collect();
        let start = [
            record.encode(),
            wire::varint(field << 3 | 2),
            wire::varint((noise.len() + padding.len()) as u64),
            noise.into(),
        ]
        .concat();
        [zstd(&[wire::varint((start.len() + padding.len()) as u64), start].concat()), packed_padding.clone()].concat()
    });
    frames.collect::<Vec<_>>().concat()
}

#[test]
fn compression_bombs_are_refused() {
    let (_, image) = sample();
    let many_children = wire::record(&entry_record(ROOT_ID, &vec![ROOT_ID + 1; 300_000]).encode());
    let many_files = wire::record(&file_record(ROOT_ID + 1, "f", &[1], 1).encode()).repeat(20_000);
    let many_names = wire::record(&pair(5, 0).encode()).repeat(200_000);
    let bombs = [
        ("INODE", vec![0; 1 << 20]),
        ("INODE", many_files),
        ("INODE_DIR", many_children),
        ("STRING_TABLE", many_names),
    ];
    let lying = image.edit("STRING_TABLE", |records| records[0].set(1, 1 << 30));
    for (codec, compress) in [("GzipCodec", gzip as fn(&[u8]) -> Vec<u8>), ("ZStandardCodec", zstd)] {
        for (section, megabyte) in &bombs {
            println!("{codec} {section}");
            let mut bomb =
                if *section == "STRING_TABLE" { lying.clone() } else { sample().1 }.compressed(codec, compress);
            bomb.section(section).extend(compress(megabyte).repeat(3000));
            survive(&bomb.bytes()).assert_refused(&[]);
        }
    }
}

#[test]
fn very_long_directory_names_do_not_exhaust_memory() {
    let ids: Vec<u64> = (ROOT_ID + 1..=ROOT_ID + LONG_NAMES.0).collect();
    let start = wire::join(&[pair(1 << 40, LONG_NAMES.0 + 1), directory_record(ROOT_ID, "")]);
    let image = Namespace::new().image(1).with_section("INODE", start);
    let mut bomb =
        image.with_section("INODE_DIR", wire::join(&[entry_record(ROOT_ID, &ids)])).compressed("ZStandardCodec", zstd);
    bomb.section("INODE").extend(with_long_names(ids.iter().map(|&id| pair(2, id).with_bytes(5, "")), 3));
    assert_right_or_refused(&bomb.bytes(), 0);
}

#[test]
fn very_long_user_names_do_not_exhaust_memory() {
    let image = sample().1.edit("STRING_TABLE", |records| records[0].set(1, 2 + LONG_NAMES.0));
    let mut bomb = image.compressed("ZStandardCodec", zstd);
    let entries = (10..10 + LONG_NAMES.0).map(|id| Message::default().with_number(1, id));
    bomb.section("STRING_TABLE").extend(with_long_names(entries, 2));
    assert_right_or_refused(&bomb.bytes(), 11);
}

#[test]
fn very_long_names_in_a_listing_do_not_exhaust_memory() {
    let row_end = "/f|3|2026-12-01 00:00|2026-12-01 00:00|134217728|1|1|0|0|-rw-r--r--|alice|analysts\n";
    let rest = gzip(("a".repeat(LONG_NAMES.1) + row_end).as_bytes());
    let rows: Vec<_> = (0..LONG_NAMES.0).map(|n| [gzip(format!("/{n}").as_bytes()), rest.clone()].concat()).collect();
    // `list` would print all of it.
    let sandbox = Sandbox::new();
    let path = sandbox.write("fsimage.txt.gz", rows.concat());
    run_capped(&["report", &path]).assert_refused(&[&path]);
}

#[test]
fn a_line_with_no_end_is_refused() {
    let sandbox = Sandbox::new();
    let start = fixture("delimited/features-3.5.0-sp-ec.csv");
    for (opening, megabyte) in [("/", "a".repeat(1 << 20)), ("\"/", "a\n".repeat(1 << 19))] {
        let packed = [gzip(&start), gzip(opening.as_bytes()), gzip(megabyte.as_bytes()).repeat(3000)].concat();
        survive(&packed).assert_refused(&["line"]);
    }
    for start in [&start[..], &[]] {
        let sparse = sandbox.write("fsimage.txt", start);
        File::options().write(true).open(&sparse).unwrap().set_len(4 << 30).unwrap();
        survive_file(&sparse).assert_refused(&[]);
    }
}

#[test]
fn endless_snapshot_records_do_not_exhaust_memory() {
    let mut random = fastrand::Rng::with_seed(2);
    let deleted = Message::default().with_number(1, 0).with_bytes(7, [1].repeat(1 << 20));
    let bombs = [
        ("INODE_REFERENCE", wire::join(&[Message::default().with_number(1, 1)]).repeat(350_000)),
        ("SNAPSHOT_DIFF", wire::join(&[pair(2, ROOT_ID).with_number(3, 1), deleted])),
    ];
    for (section, megabyte) in bombs {
        println!("{section}");
        // A frame that zstd skips, to keep the section from expanding suspiciously much.
        let noise = std::iter::repeat_with(|| random.u8(..)).take(4096);
        let skipped: Vec<_> = [0x50, 0x2a, 0x4d, 0x18, 0, 0x10, 0, 0].into_iter().chain(noise).collect();
        let mut bomb = Image::parse(&features()).compressed("ZStandardCodec", zstd);
        bomb.section(section).extend([skipped, zstd(&megabyte)].concat().repeat(500));
        assert_right_or_refused(&bomb.bytes(), 46);
    }
}
