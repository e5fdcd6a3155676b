//! The mistakes that particular objects prove, whoever holds them. What these explain gets no other finding.

mod closed_loaders;
mod finalizer_backlog;
mod mutated_key;
mod resurrected_finalizer;

use heapglass_code::{ClassPath, Program};

use crate::{Error, Search};

/// Running keys needs the class path for itself. After that, the search gets it as its program.
pub(crate) fn find<'a>(search: &mut Search<'a>, mut classpath: Option<&'a mut ClassPath>) -> Result<(), Error> {
    let java = search.java;
    if !java.is_redacted() {
        mutated_key::find(search, classpath.as_deref_mut())?;
    }
    search.progress.begin("Looking for leaks", 0);
    if let Some(classpath) = classpath {
        let loaded = java.classes().iter().filter(|&(id, class)| java.is_from_class_path(id) && !class.is_hidden());
        search.program = Some(Program::new(classpath, loaded.map(|(_, class)| class.name.clone()).collect()));
    }
    resurrected_finalizer::find(search)?;
    finalizer_backlog::find(search);
    closed_loaders::find(search);
    Ok(())
}
