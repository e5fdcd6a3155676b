//! The JDK's own tables that applications fill, and that nothing empties by itself.

/// One such table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Table {
    /// The files of `File.deleteOnExit`.
    ExitFiles,
    /// The threads of `Runtime.addShutdownHook`.
    ShutdownHooks,
    /// The management beans of a server.
    MBeans,
    /// A class loader's lock for each name that it was ever asked for.
    ClassLocks,
}

const FIELDS: [(&str, &str, Table); 4] = [
    ("java.io.DeleteOnExitHook", "files", Table::ExitFiles),
    ("java.lang.ApplicationShutdownHooks", "hooks", Table::ShutdownHooks),
    ("com.sun.jmx.mbeanserver.Repository", "domainTb", Table::MBeans),
    ("java.lang.ClassLoader", "parallelLockMap", Table::ClassLocks),
];

pub(crate) fn is_table(class: &str, field: &str) -> bool {
    FIELDS.iter().any(|&(table_class, table_field, _)| table_field == field && table_class == class)
}

impl Table {
    /// The table that a [holder](crate::Holder) of this name is.
    pub fn named(holder: &str) -> Option<Self> {
        let (class, field) = holder.rsplit_once('.')?;
        FIELDS.iter().find(|row| row.0 == class && row.1 == field).map(|&(.., table)| table)
    }

    /// The methods that add to it, and those that remove, each as the end of `Class.method`.
    pub fn methods(self) -> (&'static [&'static str], &'static [&'static str]) {
        match self {
            Self::ExitFiles => (&["File.deleteOnExit"], &[]),
            Self::ShutdownHooks => (&["Runtime.addShutdownHook"], &["Runtime.removeShutdownHook"]),
            Self::MBeans => (&[".registerMBean", ".createMBean"], &[".unregisterMBean"]),
            Self::ClassLocks => (&["Class.forName", "Loader.loadClass"], &[]),
        }
    }
}
