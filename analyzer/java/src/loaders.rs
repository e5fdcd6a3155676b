//! Class loaders.

use std::collections::BTreeMap;

use heapglass_heap::ObjectId;

use crate::Java;

/// The loaders that can be closed.
const CLOSEABLE: &str = "java.net.URLClassLoader";

/// The methods that make loaders or classes, each as the end of `Class.method`.
pub const MAKERS: &[&str] =
    &["Loader.<init>", ".defineClass", ".parseClass", "Proxy.newProxyInstance", "Enhancer.create"];

/// A loader that a program has made.
#[derive(Clone, Copy, Debug)]
pub struct Loader {
    /// Its object.
    pub object: ObjectId,
    /// How many classes it has defined.
    pub classes: u64,
}

impl Java<'_> {
    /// The live loaders that have classes, but for those in which the JDK keeps its code for reflection.
    pub fn loaders(&self) -> Vec<Loader> {
        let mut counts = BTreeMap::<ObjectId, u64>::new();
        for (_, class) in self.classes().iter().filter(|(_, class)| class.element.is_none()) {
            if let Some(loader) = class.loader {
                *counts.entry(loader).or_default() += 1;
            }
        }
        counts.retain(|&loader, _| {
            self.is_alive(loader) && !self.class_of(loader).name.ends_with(".DelegatingClassLoader")
        });
        counts.into_iter().map(|(object, classes)| Loader { object, classes }).collect()
    }

    /// The loaders that are closed and still alive.
    pub fn closed_loaders(&self) -> Vec<ObjectId> {
        let mut loaders = self.alive_extending(&[CLOSEABLE]);
        loaders.retain(|&loader| self.is_closed_loader(loader));
        loaders
    }

    /// Whether a loader is closed. Tomcat does not close a web application's loader, but stops it.
    pub fn is_closed_loader(&self, loader: ObjectId) -> bool {
        let paths = self.declared_field(loader, CLOSEABLE, "ucp").and_then(|paths| self.target(paths));
        let state = self.declared_field(loader, "org.apache.catalina.loader.WebappClassLoaderBase", "state");
        let is_state = |name| state.is_some() && state == self.static_field("org.apache.catalina.LifecycleState", name);
        paths.is_some_and(|paths| self.integer(paths, "closed") == Some(1))
            || is_state("STOPPED")
            || is_state("DESTROYED")
    }

    /// The name that a loader was given, since JDK 9.
    pub fn loader_name(&self, loader: ObjectId) -> Option<String> {
        self.text(self.target(self.declared_field(loader, "java.lang.ClassLoader", "name")?)?, 80)
    }
}
