//! Has HotSpot make a dump of one of the shapes in `HeapShapes.java`.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

/// The dump in `folder`, which is made on first use.
pub fn dump(folder: &Path, shape: &str, millions: &str) -> Result<PathBuf> {
    let dump = folder.join(format!("{shape}-{millions}.hprof"));
    if !dump.exists() {
        let java = std::env::var_os("JAVA_HOME").map_or("java".into(), |home| Path::new(&home).join("bin/java"));
        let source = folder.join("HeapShapes.java");
        std::fs::write(&source, include_str!("HeapShapes.java"))?;
        let mut command = Command::new(java.with_file_name("javac"));
        ensure!(command.arg("-d").arg(folder).arg(source).status().context("no javac")?.success(), "javac failed");
        let mut command = Command::new(java);
        command.current_dir(folder).args(["-XX:MaxRAMPercentage=75", "HeapShapes", shape, millions]).arg(&dump);
        ensure!(command.status()?.success(), "the JVM made no dump");
    }
    Ok(dump)
}
