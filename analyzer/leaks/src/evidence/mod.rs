//! The kinds of evidence, one to a file. Each adds clues to a holder's case, and none removes a holder.

mod bounds;
mod code;
mod descriptors;
mod entries;
mod loaders;
mod native;
mod samples;
mod size;
mod tables;
mod thread_locals;
mod threads;
mod time;

use std::cell::OnceCell;

use heapglass_java::native::NettyPools;
use heapglass_memory::account::Account;
use heapglass_memory::series::Series;

pub(crate) use self::entries::may_show_state;
pub(crate) use self::time::least_bytes as least_growth;
use crate::case::Case;
use crate::{Error, Search};

/// All that the evidence is drawn from.
pub(crate) struct Scene<'a, 'search> {
    pub search: &'a Search<'search>,
    pub account: &'a Account,
    pub series: &'a Series,
    pub netty: OnceCell<NettyPools>,
}

impl Scene<'_, '_> {
    pub fn has_baseline(&self) -> bool {
        self.series.lines[0].amounts.len() > 1
    }
}

/// What the dumps alone say. This is asked of every holder, so it is quick. The first to name a cause is believed.
pub(crate) fn gather(scene: &Scene<'_, '_>, case: &mut Case<'_>) {
    time::weigh(scene, case);
    tables::weigh(scene, case);
    threads::weigh(scene, case);
    descriptors::weigh(scene, case);
    loaders::weigh(scene, case);
    native::weigh(scene, case);
    thread_locals::weigh(scene, case);
    entries::weigh(scene, case);
    size::weigh(scene, case);
}

/// What the code and the bounds say. This is asked only of the holders that are reported.
pub(crate) fn gather_for_report(scene: &Scene<'_, '_>, case: &mut Case<'_>) -> Result<(), Error> {
    let has_own_limit = bounds::weigh_limits(scene, case)?;
    code::weigh(scene, case, has_own_limit)?;
    samples::weigh(scene, case);
    if !has_own_limit && !case.only_grows {
        bounds::presume(scene, case);
    }
    bounds::allow_for_entries(case);
    Ok(())
}
