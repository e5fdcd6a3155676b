//! Finds source files in a repository, whatever its modules and its build tool.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use heapglass_code::ClassPath;
use walkdir::{DirEntry, WalkDir};

const ENDINGS: [&str; 4] = ["java", "kt", "scala", "groovy"];

/// The source files below a folder.
#[derive(Debug)]
pub struct Sources {
    root: PathBuf,
    /// Their paths from the root, by their names without the endings.
    by_stem: HashMap<String, Vec<PathBuf>>,
}

impl Sources {
    /// The top of the Git repository that the working folder is in, if it is in one.
    pub fn repository() -> Option<PathBuf> {
        let here = std::env::current_dir().ok()?;
        here.ancestors().find(|folder| folder.join(".git").exists()).map(Path::to_owned)
    }

    /// Lists the files. Folders that cannot be read have none.
    pub fn below(root: &Path) -> Self {
        let root = root.canonicalize().unwrap_or_else(|_| root.to_owned());
        let is_wanted = |entry: &DirEntry| {
            entry.file_name().to_str().is_some_and(|name| !name.starts_with('.') && name != "node_modules")
        };
        let mut by_stem = HashMap::<String, Vec<PathBuf>>::new();
        for entry in WalkDir::new(&root).min_depth(1).sort_by_file_name().into_iter().filter_entry(is_wanted).flatten()
        {
            let Ok(path) = entry.path().strip_prefix(&root) else { continue };
            if let Some(stem) = path
                .file_stem()
                .filter(|_| path.extension().is_some_and(|ending| ENDINGS.iter().any(|it| ending == *it)))
            {
                by_stem.entry(stem.to_string_lossy().into_owned()).or_default().push(path.to_owned());
            }
        }
        Self { root, by_stem }
    }

    /// The path from the root to a file such as `com/shop/Shop.java`. Of several, it is in the module that has the class.
    pub fn find(&self, file: &str, classpath: Option<&mut ClassPath>) -> Option<String> {
        let wanted = Path::new(file).with_extension("");
        let namesakes = self.by_stem.get(wanted.file_name()?.to_str()?)?;
        let mut candidates: Vec<&PathBuf> =
            namesakes.iter().filter(|path| path.with_extension("").ends_with(&wanted)).collect();
        // Kotlin and Scala need not keep a file in its package's folders.
        if candidates.is_empty() {
            candidates.extend(namesakes.iter().filter(|path| path.extension().is_some_and(|ending| ending != "java")));
        }
        let class_file =
            classpath.and_then(|classpath| classpath.class_file(&wanted.to_str()?.replace('/', ".")).ok()?);
        let class_file = class_file.map_or_default(|(place, _)| std::path::absolute(place).unwrap_or_default());
        let rank = |path: &&&PathBuf| {
            let is_copy = path.iter().any(|folder| folder == "target" || folder == "build");
            let whole = self.root.join(path);
            (!is_copy, whole.iter().zip(&class_file).take_while(|(one, other)| one == other).count())
        };
        let best = candidates.iter().rev().max_by_key(rank)?;
        Some(best.iter().map(|part| part.to_string_lossy()).collect::<Vec<_>>().join("/"))
    }
}
