//! Eclipse MAT's OQL: its tokens, its grammar, and its translation to SQL.

mod expression;
mod parse;
mod token;
mod translate;

use heapglass_heap::{ObjectId, Type};

use self::token::Token;
pub(super) use self::translate::translate;
use super::session::quoted;
use super::{Error, Language};
use heapglass_java::Java;

/// The types of MAT's own model, which are all that `IMPLEMENTS` can test.
const MODEL_TYPES: [&str; 7] =
    ["IObject", "IClass", "IClassLoader", "IInstance", "IArray", "IObjectArray", "IPrimitiveArray"];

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
        |token: &Token<'_>| matches!(token, Token::Word(it) if ["from", "join"].contains(&it.to_lowercase().as_str()));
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

pub(super) fn is_model_type(java: &Java<'_>, object: ObjectId, name: &str) -> bool {
    let element = java.class_of(object).element;
    let is_class = java.as_class(object).is_some();
    match name {
        "IClass" => is_class,
        "IClassLoader" => java.is_loader(java.class_id(object)),
        "IInstance" => !is_class && element.is_none(),
        "IArray" => element.is_some(),
        "IObjectArray" => element == Some(Type::Object),
        "IPrimitiveArray" => element.is_some_and(|element| element != Type::Object),
        _ => true,
    }
}

fn error(message: impl std::fmt::Display, offset: usize) -> Error {
    Error::new(Language::Oql, message, offset)
}
