//! What a JVM runs, from its command line. The program's arguments are never kept, for they may hold passwords.

use super::system;

pub(super) fn is_archive(path: &str) -> bool {
    path.rsplit_once('.').is_some_and(|(_, ending)| ["jar", "war"].iter().any(|it| ending.eq_ignore_ascii_case(it)))
}

/// The counter joins all words with spaces, and a jar's path may have some too.
pub(super) fn first_of_command(command: &str) -> String {
    let mut ends = command.match_indices(' ').map(|(at, _)| at).chain([command.len()]);
    let first = ends.clone().next().unwrap_or_default();
    let is_path =
        command[..first].starts_with(['/', '.']) || !command[..first].contains('.') && command[..first].contains('/');
    command[..ends.find(|&end| is_path && is_archive(&command[..end])).unwrap_or(first)].to_owned()
}

/// The JVM's flags, and what it runs.
pub(super) fn split_command_line(words: &[String]) -> (Vec<String>, String) {
    const WITH_VALUE: [&str; 13] = [
        "-cp",
        "-classpath",
        "--class-path",
        "-p",
        "--module-path",
        "--upgrade-module-path",
        "--add-modules",
        "--add-opens",
        "--add-exports",
        "--add-reads",
        "--patch-module",
        "--enable-native-access",
        "--source",
    ];
    let (mut flags, mut rest) = (Vec::new(), words.iter().skip(1));
    let program = words.first().map(|path| path.rsplit('/').next().unwrap_or_default()).unwrap_or_default();
    // The words of a program that embeds a JVM are its own.
    while let Some(word) = rest.next().filter(|_| system::LAUNCHERS.contains(&program)) {
        if WITH_VALUE.contains(&word.as_str()) {
            rest.next();
        } else if word.starts_with(['-', '@']) {
            flags.push(word.clone());
        } else {
            return (flags, word.clone());
        }
        // The main class may be in that file, and the next word a password.
        if word.starts_with('@') {
            break;
        }
    }
    (flags, program.to_owned())
}
