//! Whole numbers, as `oiv` wrote them or as a spreadsheet saved them.

use std::str::FromStr;

use atoi::FromRadix10;

/// Of thousands.
pub const SEPARATORS: [char; 4] = [',', ' ', '\u{a0}', '\u{202f}'];

/// `None` if it is no whole number, does not fit, or has lost digits.
#[inline]
pub fn parse<N: FromStr + TryFrom<i64>>(text: &[u8]) -> Option<N> {
    // So few digits cannot overflow, and checking each would take as long again.
    match i64::from_radix_10(&text[..text.len().min(18)]) {
        (number, length @ 1..) if length == text.len() => number.try_into().ok(),
        _ => parse_unusual(str::from_utf8(text).ok()?),
    }
}

fn parse_unusual<N: FromStr + TryFrom<i64>>(text: &str) -> Option<N> {
    text.parse().ok().or_else(|| parse_formatted(text)?.try_into().ok())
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
