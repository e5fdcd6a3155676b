//! The mistakes that particular objects prove, whoever holds them. What these explain gets no other finding.

mod closed_loaders;
mod finalizer_backlog;
pub(crate) mod mutated_key;
mod resurrected_finalizer;

use crate::{Error, Search};

/// All but the search for mutated keys, which needs the class path for itself.
pub(crate) fn find(search: &mut Search<'_>) -> Result<(), Error> {
    resurrected_finalizer::find(search)?;
    finalizer_backlog::find(search);
    closed_loaders::find(search);
    Ok(())
}
