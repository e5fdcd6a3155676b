//! The `heapglass` command as users run it, on dumps by a real HotSpot and on built ones.

mod commands;
mod hotspot;
mod manners;
mod support;
