//! Ways to name a program, and what is refused.

use std::fs;

use crate::support::{CLASSES, assert_has, finish, folder, jdk, launch, vm};

#[test]
fn a_flag_that_is_not_honoured_is_refused_by_name() {
    let folder = folder("refused");
    for flag in
        ["-XX:+UseG1GC", "-XX:-UseSerialGC", "-javaagent:a.jar", "-Xmx12q", "-Xss1", "-XX:NewRatio=0", "-Xlog:jit"]
    {
        let run = launch(vm(), &folder, &format!("{flag} Arithmetic"));
        assert_eq!((run.code, run.out.as_str()), (Some(1), ""));
        assert_has(&run.err, flag);
    }
}

#[test]
fn another_jdk_gets_advice() {
    let home = folder("other-jdk");
    fs::write(home.join("release"), "JAVA_VERSION=\"21.0.4\"\n").unwrap();
    let run = finish(vm().env("JAVA_HOME", home).arg("Main"));
    assert_eq!(run.code, Some(1));
    assert_has(&run.err, "openjdk-17-jdk-headless");
}

#[test]
fn a_missing_main_class_gets_javas_message() {
    let folder = folder("missing");
    let [theirs, ours] = [jdk("java"), vm()].map(|jvm| launch(jvm, &folder, "no.Such"));
    assert_eq!((ours.code, ours.err), (theirs.code, theirs.err));
}

#[test]
fn a_jar_and_a_file_of_arguments_name_the_same_program() {
    let folder = folder("jar");
    let mut jar = jdk("jar");
    finish(jar.current_dir(&folder).args(["cfe", "my app.jar", "StringPool", "-C"]).arg(&*CLASSES).arg("."))
        .succeeded();
    fs::write(folder.join("words"), "\u{feff}# The heap\r\n-Xmx16m\r\n\r\n-jar \"my app.jar\"\r\n").unwrap();
    let expected = launch(vm(), &folder, "-Xmx16m StringPool").succeeded().out;
    for words in [&["-Xmx16m", "-jar", "my app.jar"][..], &["@words"]] {
        assert_eq!(finish(vm().current_dir(&folder).args(words)).succeeded().out, expected);
    }
}
