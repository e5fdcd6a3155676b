//! What a JVM runs, from its command line. The program's arguments are never kept, for they may hold passwords.

use super::system;

pub(super) fn is_archive(path: &str) -> bool {
    path.rsplit_once('.')
        .is_some_and(|(_, ending)| ["jar", "war"].iter().any(|known| ending.eq_ignore_ascii_case(known)))
}

/// The counter joins all words with spaces. A jar's path may have some too, but only the command line can tell.
pub(super) fn first_of_command(command: &str, words: &[String]) -> String {
    let is_start =
        |word: &&str| command.strip_prefix(word).is_some_and(|rest| rest.is_empty() || rest.starts_with(' '));
    let jar = words.windows(2).find(|pair| pair[0] == "-jar").map(|pair| pair[1].as_str());
    jar.filter(is_start).or(command.split(' ').next()).unwrap_or_default().to_owned()
}

/// The flags that a JVM takes from these variables.
pub(super) fn flags_in_environment(value_of: impl Fn(&str) -> Option<String>) -> Vec<String> {
    let values = ["JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS"].into_iter().filter_map(value_of);
    values.flat_map(|value| words(&value)).collect()
}

/// The `-X` flags in the files that these flags name. The rest of such a file may be the program's arguments.
pub(super) fn flags_in_files(flags: &[String], read: impl Fn(&str) -> Option<String>) -> Vec<String> {
    let words_behind = |flags: &[String], prefix: &str| -> Vec<String> {
        let texts = flags.iter().filter_map(|flag| read(flag.strip_prefix(prefix)?));
        texts.flat_map(|text| words(&text)).collect()
    };
    // Each of these kinds of file may name those after it.
    let mut all = flags.to_vec();
    all.extend(words_behind(&all, "@"));
    all.extend(words_behind(&all, "-XX:VMOptionsFile="));
    all.extend(words_behind(&all, "-XX:Flags=").iter().map(|setting| format!("-XX:{setting}")));
    all.drain(flags.len()..).filter(|word| word.starts_with("-X")).collect()
}

fn words(text: &str) -> Vec<String> {
    let lines = text.lines().filter(|line| !line.trim_start().starts_with('#'));
    lines.flat_map(str::split_whitespace).map(|word| word.replace(['"', '\''], "")).collect()
}

/// The JVM's flags, and what it runs.
pub(super) fn split_command_line(words: &[String]) -> (Vec<String>, String) {
    const WITH_VALUE: [&str; 14] = [
        "-cp",
        "-classpath",
        "--class-path",
        "-p",
        "--module-path",
        "--upgrade-module-path",
        "--add-modules",
        "--limit-modules",
        "--add-opens",
        "--add-exports",
        "--add-reads",
        "--patch-module",
        "--enable-native-access",
        "--source",
    ];
    let mut flags = Vec::new();
    let mut rest = words.iter().skip(1);
    let program = words.first().map_or_default(|path| path.rsplit('/').next().unwrap_or_default());
    // A program that embeds a JVM has its own arguments, which are no JVM flags.
    if !system::LAUNCHERS.contains(&program) {
        return (flags, program.to_owned());
    }
    while let Some(word) = rest.next() {
        if WITH_VALUE.contains(&word.as_str()) {
            rest.next();
        } else if let Some(module) = word.strip_prefix("--module=") {
            return (flags, module.to_owned());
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
