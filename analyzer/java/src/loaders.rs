//! Class loaders.

use heapglass_heap::ObjectId;

use crate::Java;

/// The loaders that can be closed.
const CLOSEABLE: &str = "java.net.URLClassLoader";

impl Java<'_> {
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
