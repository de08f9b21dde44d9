//! Whole numbers, as `oiv` wrote them or as a spreadsheet saved them.

use atoi::FromRadix10SignedChecked;

/// Of thousands.
pub const SEPARATORS: [char; 4] = [',', ' ', '\u{a0}', '\u{202f}'];

/// `None` if it is no whole number, does not fit, or has lost digits.
#[inline]
pub fn parse<N: FromRadix10SignedChecked + TryFrom<i64>>(text: &[u8]) -> Option<N> {
    match N::from_radix_10_signed_checked(text) {
        (number, length) if length == text.len() && text.last().is_some_and(u8::is_ascii_digit) => number,
        _ => parse_formatted(str::from_utf8(text).ok()?)?.try_into().ok(),
    }
}

/// `1,024`, `1024.0` or `1.024E+03`.
#[cold]
fn parse_formatted(text: &str) -> Option<i64> {
    let mut groups = text.split(SEPARATORS);
    let plain: String = groups.clone().collect();
    let number: f64 = plain.parse().ok().filter(|_| groups.next().is_some() && groups.all(|group| group.len() == 3))?;
    let digits = plain.split(['e', 'E']).next()?.matches(char::is_numeric).count();
    // `3E+07` may have been rounded, and so may whatever is past a float's 15 digits.
    let is_exact = number.abs() < 10f64.powi(digits.min(15) as i32);
    // `1.000` is a thousand in much of the world.
    let is_ambiguous = plain.ends_with(".000");
    (is_exact && !is_ambiguous && number.fract() == 0.0).then_some(number as i64)
}

#[cfg(test)]
mod tests {
    use super::parse;

    #[test]
    fn formatted_numbers_are_taken_only_if_they_are_sure() {
        for text in ["1024", "1,024", "1\u{a0}024", "1024.0", "1.024E+03"] {
            assert_eq!(parse(text.as_bytes()), Some(1024u64), "{text}");
        }
        for text in ["", "-", "-1", "1,5", "1.024", "1.000", "1.09951E+12", "NaN", "12x", "18446744073709551616"] {
            assert_eq!(parse::<u64>(text.as_bytes()), None, "{text}");
        }
        assert_eq!(parse(b"1.099511627776E+12"), Some(1u64 << 40));
    }
}
