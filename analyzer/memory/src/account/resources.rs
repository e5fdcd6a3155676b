//! Books what the dominator tree does not show: thread-locals by their fields, and all that is not on the heap.

use heapglass_java::native::{self, Source};
use heapglass_java::thread_locals::ThreadLocalValue;
use heapglass_java::{Hold, Holder, Java, Origin, descriptors, names};
use rustc_hash::FxHashMap;

use super::locate::Region;
use super::{Account, Holding, Key};

/// Users know a value by its `ThreadLocal`, not by its thread. Where that is dead, only its class is left.
pub(super) fn move_thread_locals(java: &Java<'_>, account: &mut Account, mut values: Vec<ThreadLocalValue>) {
    let tree = java.tree();
    values.sort_by_key(|value| value.node);
    let mut holders = FxHashMap::default();
    let mut outer = None;
    for value in values {
        let holder = if let Some(key) = value.key {
            holders.entry(key).or_insert_with(|| java.holder(key)).clone()
        } else {
            let name = format!("(a dead ThreadLocal of {})", names::stable(&java.class_of(value.object).name));
            Holder { name, class: None, origin: Origin::Thread }
        };
        let key = Key::named(&names::without_numbers(&holder.name));
        let hold = Hold { holder, owner: value.thread, held: value.object, root: value.thread };
        // A `ThreadLocal` that only its thread's stack holds has the thread's name, and stays with the thread.
        if hold.holder.is_thread() {
            continue;
        }
        let holding = account.open(key, hold.clone());
        let own = &mut account.holdings[holding];
        if own.thread_local_values.is_empty() || java.retained(value.object) > java.retained(own.hold.held) {
            own.hold = hold;
        }
        own.thread_local_values.push(value);
        if outer.is_some_and(|outer| tree.dominates(outer, value.node)) {
            continue;
        }
        outer = Some(value.node);
        let region = Region { node: value.node, holding, point: None, is_container: true };
        let from = account.place(java, value.object);
        let from = if from.is_container { from } else { account.place(java, value.thread) };
        account.transfer(java, from, region, value.object, tree.strong_bytes(value.node));
        account.regions.add(value.object, region);
    }
}

pub(super) fn add(java: &Java<'_>, account: &mut Account) {
    for block in native::blocks(java).into_iter().filter(|block| java.is_alive(block.object)) {
        let holding = holding_for(java, account, block.object);
        let sum = if block.source == Source::Mapped {
            &mut holding.amount.mapped_bytes
        } else {
            &mut holding.amount.native_bytes
        };
        *sum = sum.saturating_add(block.bytes);
        holding.blocks.push(block);
    }
    for descriptor in descriptors::open(java) {
        let holding = holding_for(java, account, descriptor.owner);
        holding.amount.descriptors += 1;
        holding.descriptors.push(descriptor);
    }
    for loader in java.loaders() {
        let holding = holding_for(java, account, loader.object);
        holding.amount.loaders += 1;
        holding.amount.classes += loader.classes;
        holding.loaders.push(loader);
    }
    for thread in java.java_threads() {
        let holding = holding_for(java, account, thread.object);
        *if thread.is_virtual { &mut holding.amount.virtual_threads } else { &mut holding.amount.threads } += 1;
        holding.threads.push(thread.object);
    }
}

fn holding_for<'a>(java: &Java<'_>, account: &'a mut Account, object: heapglass_heap::ObjectId) -> &'a mut Holding {
    let index = account.place(java, object).holding;
    &mut account.holdings[index]
}
