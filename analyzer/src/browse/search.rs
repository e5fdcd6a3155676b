//! Classes, static fields and addresses that match what is being typed.

use heapglass_heap::ClassId;

use heapglass_java::select::{Selection, select};
use heapglass_java::{Java, Subject, names};

/// Something that the text may mean.
#[derive(Clone, Debug)]
pub struct Match {
    /// What it is.
    pub label: String,
    /// The object or class.
    pub subject: Subject,
}

/// The `count` best matches: an address or a static field, then the classes whose names hold the text.
pub fn search(java: &Java<'_>, text: &str, count: usize) -> Vec<Match> {
    let wanted = text.trim().to_lowercase();
    if wanted.is_empty() {
        return Vec::new();
    }
    let object = |text: &str| if let Ok(Selection::Object(object)) = select(java, text) { Some(object) } else { None };
    // Addresses are pasted from other tools with and without their prefix.
    let object = object(text).or_else(|| object(&format!("0x{wanted}")));
    let object = object.map(|it| Match {
        label: format!("{} at {:#x}", java.label(it), java.address(it)),
        subject: Subject::of(java, it),
    });

    let ranked = java.classes().iter().filter_map(|(id, class)| {
        let name = class.name.to_lowercase();
        let simple = names::simple(&name);
        let innermost = simple.rsplit('$').next().unwrap_or(simple);
        let tests = [
            [&name, simple, innermost].contains(&wanted.as_str()),
            simple.starts_with(&wanted) || innermost.starts_with(&wanted),
            simple.contains(&wanted),
            name.contains(&wanted) || name.replace('$', ".").contains(&wanted.replace('/', ".")),
        ];
        let rank = tests.iter().position(|&passed| passed)?;
        Some((rank, !java.is_application(id), simple.len(), id))
    });
    let mut ranked: Vec<_> = ranked.collect();
    ranked.sort_unstable();
    let class = |(.., id): (_, _, _, ClassId)| Match {
        label: format!("class {}", java.classes()[id].name),
        subject: Subject::Class(id),
    };
    object.into_iter().chain(ranked.into_iter().map(class)).take(count).collect()
}
