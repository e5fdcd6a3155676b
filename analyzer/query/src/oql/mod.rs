//! Eclipse MAT's OQL: its tokens, its grammar, and its translation to SQL.

mod expression;
mod parse;
mod term;
mod token;
mod translate;

use self::token::Token;
pub(super) use self::translate::translate;
use super::table::quoted;
use super::{Error, Language};

/// Whether a text has what SQLite would take without complaint, and misread: `[]`, `[1]`, `@name` or `= null`.
pub(super) fn has_own_syntax(text: &str) -> bool {
    let tokens = token::tokens(text).unwrap_or_default();
    tokens.array_windows().any(|[(first, _), (second, _)]| match (first, second) {
        (Token::Sign("["), Token::Sign("]") | Token::Whole(_)) | (Token::Sign("@"), _) => true,
        (Token::Sign("=" | "!=" | "==" | "<>"), Token::Word(word)) => word.eq_ignore_ascii_case("null"),
        _ => false,
    })
}

/// The text with quotes around the dotted names after `FROM` and `JOIN`: SQL wants them, and those who know OQL omit them.
pub(super) fn with_classes_quoted(text: &str) -> String {
    let tokens = token::tokens(text).unwrap_or_default();
    let mut result = text.to_owned();
    let precedes_table =
        |token: &Token<'_>| matches!(token, Token::Word(word) if matches!(&*word.to_lowercase(), "from" | "join"));
    for at in (0..tokens.len()).rev().filter(|&at| precedes_table(&tokens[at].0)) {
        let [(Token::Word(_), first), rest @ ..] = &tokens[at + 1..] else { continue };
        let parts = rest.chunks(2).take_while(
            |part| matches!(part, [(Token::Sign("."), _), (word @ Token::Word(_), _)] if !precedes_table(word)),
        );
        if let Some([_, (_, last)]) = parts.last() {
            let name = first.start..last.end;
            result.replace_range(name.clone(), &quoted(&text[name]));
        }
    }
    result
}

fn error(message: impl std::fmt::Display, offset: usize) -> Error {
    Error::new(Language::Oql, message, offset)
}
