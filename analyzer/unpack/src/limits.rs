//! When to give up on something that may inflate without end.

/// So much that is of no use may come out of a file, however small it is.
pub const MOST_USELESS_BYTES: u64 = 256 << 20;
/// A member that is not parsed may well be a sound dump of mostly empty arrays, so it is allowed more.
const MOST_UNPARSED_BYTES: u64 = 4 << 30;
/// Neither a log nor a damaged dump shrinks more than this.
const UNBELIEVABLE_RATIO: u64 = 100;
/// Packings within each other. A `.hprof.gz` in a `.tar.xz` in a `.zip` has four.
pub(crate) const DEEPEST: usize = 8;

/// Whether to stop, after `packed_bytes` have inflated to `useless_bytes` in which a parser found nothing.
pub fn is_bomb(useless_bytes: u64, packed_bytes: u64) -> bool {
    useless_bytes > MOST_USELESS_BYTES.max(packed_bytes.saturating_mul(UNBELIEVABLE_RATIO))
}

/// Fails if too much has been copied or passed over, for a file of which `packed_bytes` are read.
pub(crate) fn check_unparsed(unparsed_bytes: u64, packed_bytes: u64) -> std::io::Result<()> {
    if unparsed_bytes > MOST_UNPARSED_BYTES && is_bomb(unparsed_bytes, packed_bytes) {
        let gibibytes = MOST_UNPARSED_BYTES >> 30;
        return Err(std::io::Error::other(format!(
            "it inflates over {UNBELIEVABLE_RATIO} times, to over {gibibytes} GiB; if that is meant, unpack it first"
        )));
    }
    Ok(())
}
