//! All that depends on the version of the class library: where it is, how it starts, and its native methods.

mod boot;
mod handles;
mod image;
mod natives;
mod properties;
mod serve;
mod threads;

use std::path::{Path, PathBuf};

use heapglass_classfile::{Member, flags};

pub use self::boot::{launch, start_sealed};
pub use self::natives::{Native, NativeState, bind, poll};
pub use self::serve::Services;
use crate::Fault;
use crate::class::ClassRef;

const VERSION: &str = "17";
/// The newest class files that it runs.
pub const CLASS_VERSION: u16 = 61;

/// The fields that the VM adds to the library's classes for its own use, as HotSpot does.
const INJECTED: [(&str, &str, &str); 11] = [
    ("java/lang/Class", "<id>", "I"),
    ("java/lang/Class", "<protection_domain>", "Ljava/lang/Object;"),
    ("java/lang/Class", "<signers>", "Ljava/lang/Object;"),
    ("java/lang/ClassLoader", "<id>", "I"),
    // A loader keeps its modules alive, in a list.
    ("java/lang/ClassLoader", "<modules>", "Ljava/lang/Object;"),
    ("java/lang/Module", "<next>", "Ljava/lang/Object;"),
    ("java/lang/Module", "<id>", "I"),
    ("java/lang/invoke/MemberName", "<offset>", "J"),
    ("java/lang/invoke/ResolvedMethodName", "<holder>", "Ljava/lang/Class;"),
    ("java/lang/invoke/ResolvedMethodName", "<class>", "I"),
    ("java/lang/invoke/ResolvedMethodName", "<index>", "I"),
];

pub fn injected_fields(class: &str) -> Vec<Member> {
    let own = INJECTED.into_iter().filter(|(owner, ..)| *owner == class);
    own.map(|(_, name, descriptor)| Member {
        flags: flags::PRIVATE,
        name: name.into(),
        descriptor: descriptor.into(),
        ..Member::default()
    })
    .collect()
}

/// Reflection makes subclasses of this one, which break the rules of verification and access.
pub fn is_magic_accessor(class: ClassRef) -> bool {
    class.loader.is_boot() && &*class.name == "jdk/internal/reflect/MagicAccessorImpl"
}

/// The loaders that it defines those in.
pub fn is_reflection_loader(class: ClassRef) -> bool {
    class.loader.is_boot() && &*class.name == "jdk/internal/reflect/DelegatingClassLoader"
}

/// An installed JDK.
pub struct Jdk {
    pub home: PathBuf,
    /// Such as `17.0.15`.
    pub version: String,
    pub image: image::Image,
}

impl Jdk {
    /// The one in `JAVA_HOME`, or else the one whose `java` is on the path.
    pub fn find() -> Result<Self, Fault> {
        let on_path = || {
            let java = std::env::split_paths(&std::env::var_os("PATH")?)
                .find_map(|folder| folder.join("java").canonicalize().ok())?;
            java.ancestors().nth(2).map(Path::to_owned)
        };
        let home = std::env::var_os("JAVA_HOME").filter(|home| !home.is_empty()).map(PathBuf::from).or_else(on_path);
        let home =
            home.ok_or_else(|| Fault::Jdk("JAVA_HOME is not set, and there is no java on the path.".to_owned()))?;
        let unusable = |why: &dyn std::fmt::Display| Fault::Jdk(format!("{}: {why}.", home.display()));
        let release = std::fs::read_to_string(home.join("release"))
            .map_err(|cause| unusable(&format!("this is no JDK: release: {cause}")))?;
        let version = release
            .lines()
            .find_map(|line| line.strip_prefix("JAVA_VERSION="))
            .unwrap_or_default()
            .trim()
            .trim_matches('"');
        if version.split(['.', '-', '+']).next() != Some(VERSION) {
            return Err(unusable(&format!("this is Java {version}")));
        }
        let image = image::Image::open(&home.join("lib/modules"))
            .map_err(|cause| unusable(&format!("lib/modules: {cause}")))?;
        Ok(Self { home: home.canonicalize().unwrap_or(home), version: version.to_owned(), image })
    }
}
