//! The words, numbers, texts and signs of OQL.

use std::ops::Range;

use nom::branch::alt;
use nom::bytes::complete::{tag, tag_no_case, take_till, take_until, take_while, take_while1};
use nom::character::complete::{anychar, char, digit1, hex_digit1, multispace1, none_of, one_of, satisfy};
use nom::combinator::{opt, recognize};
use nom::multi::many0_count;
use nom::sequence::{delimited, preceded};
use nom::{IResult, Parser};

use super::{Error, error};

/// The longer ones first.
const SIGNS: [&str; 26] = [
    "${", "<=", ">=", "!=", "<>", "==", "&&", "||", "<", ">", "=", "+", "-", "*", "/", "%", "(", ")", "[", "]", "}",
    ".", ",", "@", ":", ";",
];

#[derive(Clone, Debug, PartialEq)]
pub enum Token<'text> {
    Word(&'text str),
    Whole(u64),
    Real(f64),
    Text(String),
    /// In single quotes.
    Character(String),
    Sign(&'static str),
}

type Parsed<'text, T> = IResult<&'text str, T, ()>;

fn blank(input: &str) -> Parsed<'_, usize> {
    let line = preceded(alt((tag("//"), tag("--"))), take_till(|c| c == '\n'));
    // Text that is pasted from a web page may have non-breaking spaces.
    many0_count(alt((
        multispace1,
        tag("\u{a0}"),
        tag("\u{feff}"),
        line,
        delimited(tag("/*"), take_until("*/"), tag("*/")),
    )))
    .parse(input)
}

/// A backslash stays unless it is before the quote, since most texts are patterns.
fn quoted(open: &'static str, close: &'static str) -> impl Fn(&str) -> Parsed<'_, String> {
    move |input| {
        let content = recognize(many0_count(alt((preceded(char('\\'), anychar), none_of(close)))));
        delimited(one_of(open), content, one_of(close))
            .map(|text: &str| text.replace("\\\"", "\"").replace("\\'", "'"))
            .parse(input)
    }
}

fn token(input: &str) -> Parsed<'_, Token<'_>> {
    let is_letter = |c: char| c.is_alphanumeric() || matches!(c, '_' | '$');
    let long = || opt(one_of("lL"));
    let hex = delimited(tag_no_case("0x"), hex_digit1, long())
        .map_opt(|digits| Some(Token::Whole(u64::from_str_radix(digits, 16).ok()?)));
    let exponent = (one_of("eE"), opt(one_of("+-")), digit1);
    let real = (recognize((digit1, char('.'), digit1, opt(exponent))), opt(one_of("fFdD")))
        .map_opt(|(text, _): (&str, _)| Some(Token::Real(text.parse().ok()?)));
    let whole = (take_while1(|c: char| c.is_ascii_digit()), long())
        .map_opt(|(digits, _): (&str, _)| Some(Token::Whole(digits.parse().ok()?)));
    let word = recognize((satisfy(|c| is_letter(c) && !c.is_ascii_digit()), take_while(is_letter))).map(Token::Word);
    if let Some(sign) = SIGNS.into_iter().find(|sign| input.starts_with(sign)) {
        return Ok((&input[sign.len()..], Token::Sign(sign)));
    }
    alt((hex, real, whole, word, quoted("\"“", "\"”").map(Token::Text), quoted("'‘", "'’").map(Token::Character)))
        .parse(input)
}

/// Each with its bytes in the text.
pub fn tokens(text: &str) -> Result<Vec<(Token<'_>, Range<usize>)>, Error> {
    let mut rest = text;
    let mut tokens = Vec::new();
    loop {
        rest = blank(rest).map_or(rest, |(rest, _)| rest);
        let start = text.len() - rest.len();
        if rest.is_empty() {
            return Ok(tokens);
        }
        let (after, token) = token(rest)
            .map_err(|_| error("this is no word, number or sign, or its quote is not closed", start).of_syntax(true))?;
        tokens.push((token, start..text.len() - after.len()));
        rest = after;
    }
}
