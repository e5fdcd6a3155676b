//! Memory outside the heap: buffers, an `Arena`'s segments, and what Netty has lent and lost.

use heapglass_java::native::{Block, JDK_METHODS, NettyPools, POOL_METHODS, Source};
use heapglass_memory::votes::commonest;
use heapglass_report::Value::{Bytes, Count};

use super::{Scene, time};
use crate::case::{Case, Cause, Force};
use crate::{Kind, Verdict};

const LOST_FIX: &str = "Call `release()` on each `ByteBuf` on every path, early returns and exceptions too. \
                        `-Dio.netty.leakDetection.level=paranoid` logs where the lost ones were last used.";

pub(super) fn weigh(scene: &Scene<'_, '_>, case: &mut Case<'_>) {
    let amount = case.line.last();
    let limits = scene.search.thresholds;
    if case.parts.iter().any(|part| NettyPools::is_part(&part.key.name)) {
        return weigh_pool(scene, case);
    }
    let outside_bytes = amount.native_bytes.saturating_add(amount.mapped_bytes);
    if outside_bytes <= amount.bytes {
        return;
    }
    if amount.mapped_bytes > amount.native_bytes {
        time::weigh_count(scene, case, "mapped bytes", |it| it.mapped_bytes, limits.bytes);
    }
    let blocks: Vec<&Block> = case.parts.iter().flat_map(|part| &part.blocks).collect();
    let Some(source) = commonest(blocks.iter().map(|block| block.source)) else { return };
    let (things, fix, feeders) = match source {
        Source::Direct => (
            "direct buffers",
            "Let go of each buffer when it is done with, or reuse a few. Its memory is freed only after it is collected.",
            JDK_METHODS,
        ),
        Source::Native => (
            "direct buffers",
            "Free each buffer through the library that made it. The collector does not.",
            JDK_METHODS,
        ),
        Source::Mapped => (
            "mappings of files",
            "Let go of each buffer when it is done with, or map through an `Arena` and `close()` that.",
            JDK_METHODS,
        ),
        Source::Arena => (
            "segments of an `Arena`",
            "Call `close()` on the `Arena`, and use one for each task: nothing in it is freed before.",
            JDK_METHODS,
        ),
        Source::Pooled => (
            "of Netty's buffers",
            "Call `release()` on each `ByteBuf`, and remove it, when it is done with.",
            POOL_METHODS,
        ),
    };
    let count = blocks.len() as u64;
    case.blame(Cause {
        kind: Some(Kind::NativeMemory),
        predicate: Some(
            format!(" holds {} outside the heap, in {} {things}.", Bytes(outside_bytes), Count(count)).into(),
        ),
        held: Some((case.line.class.clone(), count)),
        feeders,
        ..Cause::mended_by(fix)
    });
}

/// What a buffer has borrowed is counted under the buffer's holder. The pool has what is free, and what is lost.
fn weigh_pool(scene: &Scene<'_, '_>, case: &mut Case<'_>) {
    let java = scene.search.java;
    let bytes = case.line.last().memory_bytes();
    if java.is_redacted() || bytes < scene.search.thresholds.growth_bytes {
        return;
    }
    let lost = scene.netty.get_or_init(|| NettyPools::of(java)).lost_buffers;
    if lost < scene.search.thresholds.entries {
        return case.speaks_against(
            Force::Enforced,
            Verdict::Bounded,
            "It is the spare room in Netty's pool, which has lost no buffers.",
        );
    }
    case.speaks_for(
        Force::State,
        format!("The pool has lent {} more buffers than there are, so nothing can release those.", Count(lost)),
    );
    case.blame(Cause {
        kind: Some(Kind::NativeMemory),
        predicate: Some(
            format!(
                " holds {}, for {} of Netty's buffers that were dropped without `release()`.",
                Bytes(bytes),
                Count(lost)
            )
            .into(),
        ),
        held: Some(("io.netty.buffer.ByteBuf".to_owned(), lost)),
        feeders: POOL_METHODS,
        drainers: &["Buf.release", "ReferenceCountUtil.release"],
        ..Cause::mended_by(LOST_FIX)
    });
}
