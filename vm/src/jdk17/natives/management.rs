//! The management beans for memory, collectors, classes and the runtime, and dumps on request.

use std::ops::Range;

use heapglass_gc::{Usage, Usages};

use super::Natives;
use super::lang::since_1970;
use crate::throw::{IO, Result};
use crate::value::{Array, Obj, STRINGS, ToJava, Value};
use crate::vm::Vm;

/// HotSpot's names, with Serial.
const POOLS: [&str; 4] = ["Eden Space", "Survivor Space", "Tenured Gen", "Metaspace"];
const METASPACE: usize = 3;
/// The two collectors come in the order of their generations. Each manager has its pools.
const MANAGERS: [(&str, Range<usize>); 3] = [("Copy", 0..2), ("MarkSweepCompact", 0..3), ("Metaspace Manager", 3..4)];
const POOL_ARRAY: &str = "[Ljava/lang/management/MemoryPoolMXBean;";
const MANAGER_ARRAY: &str = "[Ljava/lang/management/MemoryManagerMXBean;";

pub(super) fn of(class: &str, n: &mut Natives) {
    match class {
        "sun/management/VMManagementImpl" => runtime(n),
        "sun/management/MemoryImpl" => {
            n.add("getMemoryPools0", |vm: &Vm| Ok(Array(POOL_ARRAY, pools(vm)?.into())));
            n.add("getMemoryManagers0", |vm: &Vm| Ok(Array(MANAGER_ARRAY, managers(vm)?.into())));
            n.add("getMemoryUsage0", |vm: &Vm, (): (), is_heap: bool| {
                Ok(if is_heap { vm.heap.usages().heap() } else { usage(vm, &vm.heap.usages(), METASPACE) })
            });
        }
        "sun/management/MemoryManagerImpl" => n.add("getMemoryPools0", |vm: &Vm, this: Obj| {
            Ok(Array(POOL_ARRAY, pools(vm)?[MANAGERS[number(vm, this)?].1.clone()].into()))
        }),
        "sun/management/GarbageCollectorImpl" => {
            n.add("getCollectionCount", |vm: &Vm, this: Obj| {
                number(vm, this).map(|it| vm.memory.totals.borrow()[it].0)
            });
            n.add("getCollectionTime", |vm: &Vm, this: Obj| {
                number(vm, this).map(|it| vm.memory.totals.borrow()[it].1.as_millis() as i64)
            });
        }
        "sun/management/MemoryPoolImpl" => pool(n),
        "com/sun/management/internal/HotSpotDiagnostic" => {
            n.add("dumpHeap0", |vm: &Vm, (): (), path: String, only_live: bool| {
                vm.dump_heap(path.as_ref(), 0, only_live, false)
                    .map(drop)
                    .map_err(|cause| IO.with(super::os::message(&cause)))
            });
        }
        _ => {}
    }
}

impl ToJava for Usage {
    fn to_value(&self, vm: &Vm) -> Result<Value> {
        let (unknown, committed) = (-1i64, self.capacity.max(self.used));
        let max = if self.max_capacity == 0 { unknown } else { self.max_capacity.max(committed) as i64 };
        vm.construct("java/lang/management/MemoryUsage", "(JJJJ)V", &[&unknown, &self.used, &committed, &max])?
            .to_value(vm)
    }
}

fn usage(vm: &Vm, usages: &Usages, pool: usize) -> Usage {
    [usages.eden, usages.from, usages.old, vm.metaspace_usage(vm.memory.metaspace.get())][pool]
}

/// A bean's place among the pools, or among the managers.
fn number(vm: &Vm, bean: Obj) -> Result<usize> {
    let name: String = vm.get(bean, "name")?;
    Ok(POOLS.iter().position(|it| *it == name).or(MANAGERS.iter().position(|it| it.0 == name)).unwrap_or_default())
}

/// Beans are made once, and kept in an array.
fn beans(vm: &Vm, root: usize, make: impl FnOnce() -> Result<Vec<Obj>>) -> Result<Box<[Obj]>> {
    let root = &vm.natives.objects[root];
    if root.get().is_null() {
        let array = Array(crate::value::OBJECTS, make()?).to_value(vm)?;
        root.set(heapglass_gc::Ref(vm.to_slot(array) as u32));
    }
    crate::value::FromJava::from_slot(vm, root.get().0.into())
}

fn pools(vm: &Vm) -> Result<Box<[Obj]>> {
    const NO_THRESHOLD: i64 = -1;
    let make = |(number, name): (usize, &str)| {
        vm.construct(
            "sun/management/MemoryPoolImpl",
            "(Ljava/lang/String;ZJJ)V",
            &[&name, &(number != METASPACE), &NO_THRESHOLD, &NO_THRESHOLD],
        )
    };
    beans(vm, 0, || POOLS.into_iter().enumerate().map(make).collect())
}

fn managers(vm: &Vm) -> Result<Box<[Obj]>> {
    let make = |(name, pools): (&str, Range<usize>)| {
        let class = if pools.contains(&METASPACE) {
            "sun/management/MemoryManagerImpl"
        } else {
            "com/sun/management/internal/GarbageCollectorExtImpl"
        };
        vm.construct(class, "(Ljava/lang/String;)V", &[&name])
    };
    beans(vm, 1, || MANAGERS.into_iter().map(make).collect())
}

fn pool(n: &mut Natives) {
    n.add("getUsage0", |vm: &Vm, this: Obj| Ok(usage(vm, &vm.heap.usages(), number(vm, this)?)));
    n.add("getPeakUsage0", |vm: &Vm, this: Obj| {
        let (pool, now) = number(vm, this).map(|pool| (pool, usage(vm, &vm.heap.usages(), pool)))?;
        Ok(Usage { used: now.used.max(vm.memory.peaks.get()[pool]), ..now })
    });
    n.add("resetPeakUsage0", |vm: &Vm, this: Obj| {
        number(vm, this).map(|pool| {
            vm.memory.peaks.update(|peaks| std::array::from_fn(|it| if it == pool { 0 } else { peaks[it] }));
        })
    });
    n.add("getCollectionUsage0", |vm: &Vm, this: Obj| {
        let (pool, totals) = (number(vm, this)?, vm.memory.totals.borrow());
        let last = totals
            .iter()
            .zip(MANAGERS)
            .filter(|(_, manager)| manager.1.contains(&pool))
            .find_map(|(total, _)| total.2.as_ref());
        Ok((pool != METASPACE).then(|| last.map_or_default(|collection| usage(vm, &collection.after, pool))))
    });
    n.add("getMemoryManagers0", |vm: &Vm, this: Obj| {
        let pool = number(vm, this)?;
        Ok(Array(
            MANAGER_ARRAY,
            managers(vm)?.iter().zip(MANAGERS).filter(|(_, it)| it.1.contains(&pool)).map(|(&bean, _)| bean).collect(),
        ))
    });
}

fn runtime(n: &mut Natives) {
    n.constant("getVersion0", "4.0");
    // Their fields say that none of the optional kinds of monitoring is supported.
    n.idle("initOptionalSupportFields");
    n.constant("isThreadContentionMonitoringEnabled isThreadCpuTimeEnabled isThreadAllocatedMemoryEnabled", false);
    n.add("getTotalClassCount", |vm: &Vm| Ok(vm.classes.loaded.get()));
    n.add("getUnloadedClassCount", |vm: &Vm| Ok(vm.classes.unloaded.get()));
    n.add("getVerboseClass", |vm: &Vm| Ok(vm.options.log.classes));
    n.add("getVerboseGC", |vm: &Vm| Ok(vm.options.log.legacy.is_on));
    n.add("getProcessId", |_: &Vm| Ok(std::process::id()));
    n.add("getVmArguments0", |vm: &Vm| Ok(Array(STRINGS, vm.options.flags.clone())));
    n.add("getStartupTime", |vm: &Vm| Ok(since_1970().saturating_sub(vm.started.elapsed()).as_millis() as i64));
    n.add("getUptime0", |vm: &Vm| Ok(vm.started.elapsed().as_millis() as i64));
    n.constant("getAvailableProcessors", super::lang::PROCESSORS);
    n.add("getTotalThreadCount", |vm: &Vm| Ok(vm.scheduler.threads_made.get()));
    n.add("getPeakThreadCount", |vm: &Vm| Ok(vm.scheduler.peak.get() as u32));
    n.add("getLiveThreadCount", |vm: &Vm| Ok(vm.threads().len() as u32));
    n.add("getDaemonThreadCount", |vm: &Vm| Ok(vm.threads().iter().filter(|thread| thread.is_daemon).count() as u32));
}
