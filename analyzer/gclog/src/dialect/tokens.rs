//! nom parsers for the numbers, sizes and times that all dialects use. A decimal comma is as good as a point.

use jiff::civil::DateTime;
use jiff::tz::Offset;
use nom::Parser;
use nom::branch::alt;
use nom::bytes::complete::take;
use nom::character::complete::{char, one_of, space0};
use nom::combinator::{opt, value};
use nom::sequence::{delimited, preceded, terminated};

use crate::event::Occupancy;

pub(super) type Parsed<'a, T> = nom::IResult<&'a [u8], T, ()>;

const POWERS_OF_TEN: [f64; 19] =
    [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18];
const FAIL: nom::Err<()> = nom::Err::Error(());

/// These exact bytes.
#[inline]
pub(super) fn word<'a>(wanted: &'static str) -> impl Fn(&'a [u8]) -> Parsed<'a, ()> + Copy {
    move |input| input.strip_prefix(wanted.as_bytes()).map(|rest| (rest, ())).ok_or(FAIL)
}

#[inline]
pub(super) fn spaces(input: &[u8]) -> Parsed<'_, ()> {
    value((), space0).parse(input)
}

/// Up to 18 digits. nom's own parser checks each step for overflow, and logs have hundreds of millions of them.
#[inline(always)]
pub(super) fn integer(input: &[u8]) -> Parsed<'_, u64> {
    let (mut number, mut count) = (0, 0);
    while let Some(digit @ b'0'..=b'9') = input.get(count).filter(|_| count < 18) {
        (number, count) = (number * 10 + u64::from(digit - b'0'), count + 1);
    }
    if count == 0 { Err(FAIL) } else { Ok((&input[count..], number)) }
}

#[inline(always)]
pub(super) fn decimal(input: &[u8]) -> Parsed<'_, f64> {
    let (rest, whole) = integer(input)?;
    if let [b'.' | b',', digits @ ..] = rest
        && let Ok((after, fraction)) = integer(digits)
    {
        return Ok((
            after,
            whole.cast_signed() as f64 + fraction.cast_signed() as f64 / POWERS_OF_TEN[digits.len() - after.len()],
        ));
    }
    Ok((rest, whole.cast_signed() as f64))
}

/// `3460.5K`, in bytes.
#[inline(always)]
pub(super) fn size(input: &[u8]) -> Parsed<'_, f32> {
    let unit = |letter| match letter {
        b'B' => Some(1.0),
        b'K' => Some(1024.0),
        b'M' => Some(1024.0 * 1024.0),
        b'G' => Some(1024.0 * 1024.0 * 1024.0),
        b'T' => Some(1024.0 * 1024.0 * 1024.0 * 1024.0),
        _ => None,
    };
    let ([letter, rest @ ..], number) = decimal(input)? else { return Err(FAIL) };
    Ok((rest, (number * unit(*letter).ok_or(FAIL)?) as f32))
}

/// `24M->3M(64M)`, `16K(18K)->2K(18K)`, or ZGC's `26M(10%)->6M(2%)`.
#[inline]
pub(super) fn transition(input: &[u8]) -> Parsed<'_, Occupancy> {
    let percent = || value(f32::NAN, terminated(integer, word("%")));
    let side = || (size, opt(delimited(word("("), alt((size, percent())), word(")"))));
    let (rest, ((before, _), (), (after, capacity))) = (side(), word("->"), side()).parse(input)?;
    Ok((rest, Occupancy { before, after, capacity: capacity.unwrap_or(f32::NAN) }))
}

/// The first transition in some text.
pub(super) fn find_transition(text: &[u8]) -> Option<Occupancy> {
    let arrow = memchr::memchr(b'>', text)?;
    let is_part =
        |byte: &u8| matches!(byte, b'0'..=b'9' | b'.' | b',' | b'B' | b'K' | b'M' | b'G' | b'T' | b'(' | b')' | b'-');
    let start = text[..arrow].iter().rposition(|byte| !is_part(byte)).map_or(0, |before| before + 1);
    let start = start + text[start..].iter().position(u8::is_ascii_digit)?;
    transition(&text[start..]).ok().map(|(_, occupancy)| occupancy)
}

/// `0.012 secs` or `12.5ms`, in milliseconds.
#[inline]
pub(super) fn duration(input: &[u8]) -> Parsed<'_, f64> {
    let seconds = alt((word("seconds"), word("secs"), word("sec"), word("s")));
    let unit = alt((value(1.0, word("ms")), value(1000.0, seconds), value(1e-6, word("ns")), value(1e-3, word("us"))));
    (decimal, spaces, unit).map(|(number, (), unit)| number * unit).parse(input)
}

/// The duration with which some text ends, and what comes before it.
#[inline]
pub(super) fn final_duration(text: &[u8]) -> Option<(&[u8], f64)> {
    let number_end = text
        .iter()
        .rposition(|byte| !byte.is_ascii_lowercase() && *byte != b' ')
        .filter(|_| text.ends_with(b"s") || text.ends_with(b"c"))?;
    let start = text[..=number_end]
        .iter()
        .rposition(|byte| !matches!(byte, b'0'..=b'9' | b'.' | b','))
        .map_or(0, |before| before + 1);
    let start = start + usize::from(text.get(start) == Some(&b','));
    duration(text.get(start..)?).ok().filter(|(rest, _)| rest.is_empty()).map(|(_, millis)| (&text[..start], millis))
}

/// `2027-01-02T07:20:29.380+0000`, in seconds since 1970. Without a zone it counts as UTC.
pub(super) fn date(input: &[u8]) -> Parsed<'_, f64> {
    let two = || take(2usize).and_then(integer);
    let zone = (one_of("+-"), two(), opt(char(':')), two())
        .map(|(sign, hours, _, minutes)| (if sign == '-' { -60 } else { 60 }) * (hours * 60 + minutes) as i32);
    let part = |separator| preceded(word(separator), integer);
    let (rest, (year, month, day, hour, minute, (), second, zone)) = (
        integer,
        part("-"),
        part("-"),
        part("T"),
        part(":"),
        word(":"),
        decimal,
        opt(alt((value(0, char('Z')), zone))),
    )
        .parse(input)?;
    let civil = DateTime::new(year as i16, month as i8, day as i8, hour as i8, minute as i8, 0, 0);
    let instant =
        civil.and_then(|civil| Offset::from_seconds(zone.unwrap_or(0))?.to_timestamp(civil)).map_err(|_| FAIL)?;
    Ok((rest, instant.as_second() as f64 + second))
}

/// The text within each outermost pair of parentheses.
pub(super) fn parenthesised(mut text: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        let inner = text.trim_ascii_start().strip_prefix(b"(")?;
        let mut depth = 1;
        let end = inner.iter().position(|&byte| {
            depth += i32::from(byte == b'(') - i32::from(byte == b')');
            depth == 0
        })?;
        text = &inner[end + 1..];
        Some(&inner[..end])
    })
}

/// For short texts, where setting up a faster search would cost more.
#[inline]
pub(super) fn find(text: &[u8], wanted: &str) -> Option<usize> {
    memchr::memchr_iter(wanted.as_bytes()[0], text).find(|&at| text[at..].starts_with(wanted.as_bytes()))
}

/// What follows the first `wanted`.
#[inline]
pub(super) fn after<'a>(text: &'a [u8], wanted: &str) -> Option<&'a [u8]> {
    find(text, wanted).map(|at| &text[at + wanted.len()..])
}

/// What a parser makes of the text that follows the first `wanted`.
#[inline]
pub(super) fn parse_after<'a, T>(
    text: &'a [u8],
    wanted: &str,
    parser: impl Fn(&'a [u8]) -> Parsed<'a, T>,
) -> Option<T> {
    parser(after(text, wanted)?.trim_ascii_start()).ok().map(|(_, parsed)| parsed)
}
