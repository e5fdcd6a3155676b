//! A heap dump and a GC log for Heapglass to show before its user has any. Both are gzipped.

/// The dump that HotSpot 17 wrote when `OrderCache` ran out of memory.
pub const DUMP: &[u8] = include_bytes!("order-cache.hprof.gz");
/// The log of a leak under G1.
pub const LOG: &[u8] = include_bytes!("gc/g1-leak.log.gz");
