//! Big collections and arrays that no static field keeps: this only says where the memory is.

use heapglass_java::Origin;
use heapglass_memory::holdings::Holding;

use super::static_collection::collection_finding;
use super::{Kind, Search};

const FIX: &str = "If this is work in progress, do it in batches or as a stream, or give the JVM more heap. \
                   If it is not, let go of the entries as they are done with.";

pub(super) fn judge(search: &mut Search<'_>, holding: &Holding) {
    // The JDK's own tables are never blamed.
    if holding.holder.class.is_some() || matches!(holding.holder.origin, Origin::Thread | Origin::Lost) {
        search.findings.extend(collection_finding(search, holding, Kind::Accumulation, FIX));
    }
}
