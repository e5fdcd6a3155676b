//! The part of a thread's name that a report may show.
//!
//! Servers name their threads after the work at hand: `http-exec-7 GET /reset?token=…`.

/// Such a run of digits is a time, or the number of an account or a card. Jetty's pools have ten.
const LONGEST_NUMBER: usize = 11;
/// From this length on, a mix of letters and digits may be an id or a token.
const SHORTEST_TOKEN: usize = 8;
/// From this length on, letters that are no words may be one too.
const SHORTEST_LETTERED_TOKEN: usize = 14;
/// A number that stands by itself and is this long may be a code.
const SHORTEST_CODE: usize = 5;
/// Whatever follows one of these and a space is not shown.
const BEFORE_SECRETS: [&str; 12] =
    ["auth", "basic", "bearer", "key", "otp", "passwd", "password", "pin", "pwd", "secret", "ssn", "token"];
const JOINERS: [char; 4] = ['-', '_', '.', '#'];

/// The name up to the thread's number in its pool, or up to the first thing that is no plain word. It may be empty.
pub fn plain_part(name: &str) -> &str {
    let is_plain = |each: char| each.is_alphanumeric() || each == ' ' || JOINERS.contains(&each);
    let mut end = name.find(|each| !is_plain(each)).unwrap_or(name.len());
    // The word before an `@` is an address. Only a pool's name within it is kept.
    if name[end..].starts_with('@') {
        let word = name[..end].rfind(' ').map_or(0, |space| space + 1);
        end = word + end_of_first_number(&name[word..end]).unwrap_or(0);
    }
    let mut start = 0;
    for piece in name[..end].split_inclusive(|each| each == ' ' || JOINERS.contains(&each)) {
        let text = piece.trim_end_matches(|each: char| !each.is_alphanumeric());
        let is_code = name[..start].ends_with(' ') && is_number(text) && text.len() >= SHORTEST_CODE;
        if is_code || is_token(text) {
            end = start;
            break;
        }
        start += piece.len();
        let announces_secret = BEFORE_SECRETS.iter().any(|word| word.eq_ignore_ascii_case(text));
        if piece.ends_with(' ') && (is_number(text) || announces_secret) {
            end = start;
            break;
        }
    }
    name[..end].trim_end_matches(|each| each == ' ' || JOINERS.contains(&each))
}

fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// The end of `pool-3` in `pool-3-ann`.
fn end_of_first_number(word: &str) -> Option<usize> {
    let mut start = 0;
    for piece in word.split(JOINERS) {
        if start > 0 && is_number(piece) {
            return Some(start + piece.len());
        }
        start += piece.len() + 1;
    }
    None
}

/// `CompilerThread0` and `Log4j2` are words; `8f3a9c0d` and `4111111111111111` are not.
fn is_token(text: &str) -> bool {
    let runs = || text.as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
    let has_long_number = runs().any(|run| run[0].is_ascii_digit() && run.len() > LONGEST_NUMBER);
    let is_hex = text.bytes().all(|byte| byte.is_ascii_hexdigit()) && !is_number(text);
    let capitals = text.chars().filter(|each| each.is_uppercase()).count();
    let is_word_in_capitals = capitals == text.len();
    let is_scrambled = text.len() >= SHORTEST_LETTERED_TOKEN && capitals * 5 >= text.len() * 2 && !is_word_in_capitals;
    // `RMIServerJVMHook` has many capitals too, but beside whole words.
    let has_word = text.split(|each: char| !each.is_lowercase()).any(|letters| letters.len() >= 4);
    has_long_number || (is_scrambled && !has_word) || (text.len() >= SHORTEST_TOKEN && (is_hex || runs().count() > 4))
}
