//! HDFS names, which are bytes, as text.

use std::borrow::Cow;
use std::fmt::Write;

use memchr::memchr;
use sha2::{Digest, Sha256};

const MAX_OWNER_BYTES: usize = 255;

/// One name as text, such that no two names give the same text.
///
/// UTF-8 stays as it is. A name that is not UTF-8, or that already holds something like `\xff`,
/// gets its backslashes doubled and its stray bytes written as `\xff`.
pub fn name_text(name: &[u8]) -> Cow<'_, str> {
    let is_escape = |w: &[u8]| matches!(w, [b'\\', b'x', a, b] if a.is_ascii_hexdigit() && b.is_ascii_hexdigit());
    if let Ok(text) = str::from_utf8(name)
        && !(memchr(b'\\', name).is_some() && name.windows(4).any(is_escape))
    {
        return Cow::Borrowed(text);
    }
    let mut text = String::new();
    for chunk in name.utf8_chunks() {
        text.push_str(&chunk.valid().replace('\\', r"\\"));
        for byte in chunk.invalid() {
            write!(text, r"\x{byte:02x}").expect("a String takes any text");
        }
    }
    Cow::Owned(text)
}

/// A path as text, name by name.
pub fn path_text(path: &[u8]) -> Cow<'_, str> {
    match name_text(path) {
        Cow::Borrowed(text) => Cow::Borrowed(text),
        Cow::Owned(_) => Cow::Owned(path.split(|&byte| byte == b'/').map(name_text).collect::<Vec<_>>().join("/")),
    }
}

/// A user's or a group's name as text. No account has a long one, and every owner's is kept.
pub fn owner_text(name: &[u8]) -> Cow<'_, str> {
    match name_text(name) {
        Cow::Borrowed(text) => shortened(text, MAX_OWNER_BYTES),
        Cow::Owned(text) => shortened(&text, MAX_OWNER_BYTES).into_owned().into(),
    }
}

/// Text of over `limit` bytes as its start and a digest. That is longer than the limit, so no two texts give the same.
///
/// What a label must escape counts twice.
pub fn shortened(text: &str, limit: usize) -> Cow<'_, str> {
    let mut bytes = 0;
    let is_past_limit = |&(_, c): &(usize, char)| {
        bytes += c.len_utf8() + usize::from(matches!(c, '"' | '\\' | '\n'));
        bytes > limit
    };
    match (text.len() * 2 > limit).then(|| text.char_indices().find(is_past_limit)).flatten() {
        Some((end, _)) => format!("{}…{}", &text[..end], hex::encode(&Sha256::digest(text)[..12])).into(),
        None => text.into(),
    }
}

/// Whether a name is a bare number or date, such as `04` or `2027-01-04`.
pub fn is_number(name: &str) -> bool {
    name.bytes().all(|byte| byte.is_ascii_digit() || b"._-".contains(&byte))
}

#[cfg(test)]
mod tests {
    use super::name_text;

    #[test]
    fn text_is_kept_and_stray_bytes_are_escaped() {
        assert_eq!(name_text("数据\\a\n".as_bytes()), "数据\\a\n");
        assert_eq!(name_text(b"a\xff"), r"a\xff");
        assert_eq!(name_text(br"a\xff"), r"a\\xff");
    }

    #[test]
    fn no_two_names_become_one() {
        let alphabet = [b'\\', b'x', b'f', 0xff];
        let mut seen = std::collections::HashSet::new();
        for length in 1..=7 {
            for number in 0..4usize.pow(length) {
                let name: Vec<u8> = (0..length).map(|place| alphabet[number >> (2 * place) & 3]).collect();
                assert!(seen.insert(name_text(&name).into_owned()), "{name:?}");
            }
        }
    }
}
