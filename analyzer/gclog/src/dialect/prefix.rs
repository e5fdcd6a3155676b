//! What a log's carrier puts before each line: Kubernetes, Docker Compose, journald, a service wrapper.

use nom::Parser;
use nom::branch::alt;
use nom::bytes::complete::{take_till, take_till1, take_while_m_n};
use nom::combinator::{opt, value, verify};

use super::tokens::{Parsed, date, decimal, integer, spaces, word};

/// The line without its prefixes. Their times are not used, so that a line reads the same with or without them.
#[inline]
pub(super) fn strip(mut line: &[u8]) -> &[u8] {
    // Nearly every line of a clean log starts in one of these ways.
    if matches!(line, [b'[', b'0'..=b'9', ..] | [b' ' | b'<' | b',', ..] | [b'G', b'C', b'(', ..]) || is_stamp(line) {
        return line;
    }
    while let Ok((rest, ())) = alt((colour, journal, kubernetes, pod, column)).parse(line) {
        line = rest;
    }
    line
}

/// The JVM's own stamps end with a colon.
fn is_stamp(line: &[u8]) -> bool {
    line.first().is_some_and(u8::is_ascii_digit)
        && memchr::memchr(b' ', line).is_some_and(|space| line[space - 1] == b':')
}

fn token(input: &[u8]) -> Parsed<'_, &[u8]> {
    take_till1(|byte| byte == b' ').parse(input)
}

fn colour(input: &[u8]) -> Parsed<'_, ()> {
    value((), (word("\x1b["), take_till(|byte| byte == b'm'), word("m"), opt(word(" ")))).parse(input)
}

/// `2027-01-02T07:20:29.380123456Z `, and after it in a node's own files `stdout F `.
fn kubernetes(input: &[u8]) -> Parsed<'_, ()> {
    value((), (date, word(" "), opt(alt((word("stdout F "), word("stderr F ")))))).parse(input)
}

/// `[pod/shop-7d9/app] `.
fn pod(input: &[u8]) -> Parsed<'_, ()> {
    value((), (word("[pod/"), take_till(|byte| byte == b']'), word("] "))).parse(input)
}

/// `Jan 02 07:20:29 host java[812]: `, or with an ISO date.
fn journal(input: &[u8]) -> Parsed<'_, ()> {
    let month = take_while_m_n(3, 4, |byte: u8| byte.is_ascii_alphabetic());
    let syslog_time = value(0.0, (month, spaces, integer, word(" "), integer, word(":"), integer, word(":"), decimal));
    let host = || (word(" "), token, word(" "));
    let process = |end: &'static [u8]| verify(token, move |text: &[u8]| text.ends_with(end));
    // Behind Kubernetes's date, the JVM's own `CommandLine flags:` must not pass for a host and a process.
    let named = alt((
        (syslog_time, host(), process(b":")),
        (date, host(), verify(process(b"]:"), |text: &[u8]| text[0] != b'[')),
    ));
    value((), (named, opt(word(" ")))).parse(input)
}

/// `app-1  | `, and each column of a service wrapper's `INFO | jvm 1 | 2027/01/02 07:20:29 | `.
fn column(input: &[u8]) -> Parsed<'_, ()> {
    let name = take_while_m_n(1, 100, |byte: u8| byte.is_ascii_alphanumeric() || b" -_./:@".contains(&byte));
    value((), (name, word("|"), opt(word(" ")))).parse(input)
}
