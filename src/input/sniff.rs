//! Tells by its first bytes what a file is, so that one we cannot read is refused by name.

use std::path::Path;

use super::fault::{Fault, Reason};

pub const IMAGE_MAGIC: &[u8] = b"HDFSIMG1";
pub const GZIP_MAGIC: &[u8] = b"\x1f\x8b";

const PACKINGS: [(&[u8], &str); 5] = [
    (b"BZh", "bzip2"),
    (b"\xfd7zXZ", "xz"),
    (b"\x28\xb5\x2f\xfd", "zstd"),
    (b"\x04\x22\x4d\x18", "lz4"),
    (b"PK\x03\x04", "zip"),
];

/// Refuses what is plainly not a text listing. `head` is after any gzip has been undone.
pub fn require_text(head: &[u8], path: &Path, was_gzipped: bool) -> Result<(), Fault> {
    let unsupported = |cause: &str, remedy: &str| Err(Fault::new(Reason::Unsupported, cause, remedy));
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    if let Some((_, packing)) = PACKINGS.iter().find(|(magic, _)| head.starts_with(magic)) {
        return unsupported(&format!("this is a {packing} file"), "unpack it first");
    }
    match head {
        _ if head.starts_with(IMAGE_MAGIC) && was_gzipped => {
            unsupported("this is a gzipped copy of an fsimage", "gunzip it first, since an image is read from its end")
        }
        _ if head.starts_with(IMAGE_MAGIC) => unsupported(
            "an fsimage cannot be read from a pipe",
            "give its file name, since an image is read from its end",
        ),
        [] => Err(Fault::incomplete("it is empty")),
        _ if IMAGE_MAGIC.starts_with(head) => Err(Fault::incomplete("it is cut short")),
        // Both open with a negative layout version; an image from -52 on would have had the magic.
        [0xff, 0xff, 0xff, layout, ..] if name.starts_with("edits") || *layout < 0xcd => {
            unsupported("this is an edit log, not a checkpoint", "use an fsimage_* file")
        }
        [0xff, 0xff, 0xff, layout, ..] => unsupported(
            &format!("this image has the legacy format of Hadoop before 2.4 (layout {})", layout.cast_signed()),
            "use an fsimage_N checkpoint of Hadoop 2.4 or later",
        ),
        _ if head.get(257..262) == Some(b"ustar") => unsupported("this is a tar file", "unpack it first"),
        _ => Ok(()),
    }
}
