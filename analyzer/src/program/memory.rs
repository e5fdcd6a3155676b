//! Ends the program with a message and exit code 2 when memory runs out, where Rust would abort it.
#![expect(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};
use std::io::{self, Write};

/// Under `ulimit -d` each thread's stack counts, and so do the buffers of its work.
const BYTES_PER_THREAD: u64 = 24 << 20;

/// The system's allocator, for a program's `#[global_allocator]`.
#[derive(Clone, Copy, Debug)]
pub struct Allocator;

// SAFETY: each call goes to the system's allocator unchanged, and its result comes back unchanged or not at all.
unsafe impl GlobalAlloc for Allocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller keeps to this method's contract, which is the same.
        granted(unsafe { System.alloc(layout) })
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as above.
        granted(unsafe { System.alloc_zeroed(layout) })
    }

    unsafe fn realloc(&self, pointer: *mut u8, layout: Layout, new_size: usize) -> *mut u8 {
        // SAFETY: as above.
        granted(unsafe { System.realloc(pointer, layout, new_size) })
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: as above.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[inline]
fn granted(pointer: *mut u8) -> *mut u8 {
    if pointer.is_null() {
        run_out();
    }
    pointer
}

/// Nothing here allocates. Scratch files and unfinished outputs have no names, so there is nothing to clean up.
#[cold]
fn run_out() -> ! {
    let _ = io::stderr().write_all(b"error: out of memory; raise `ulimit -d`, `ulimit -v` or the container's limit\n");
    #[cfg(unix)]
    // SAFETY: this ends the process at once, and is safe to call from any thread in any state.
    unsafe {
        libc::_exit(2)
    }
    #[cfg(not(unix))]
    std::process::exit(2)
}

/// If the process's memory is limited, starts no more worker threads than there is room for.
pub fn fit_threads() -> Result<(), String> {
    let Some(limit) = heapglass_heap::data_limit() else { return Ok(()) };
    let affordable = (limit / BYTES_PER_THREAD) as usize;
    if affordable == 0 {
        return Err(format!(
            "`ulimit -d` allows {} KiB, and at least {} are needed",
            limit >> 10,
            BYTES_PER_THREAD >> 10
        ));
    }
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    if affordable >= cores {
        return Ok(());
    }
    rayon::ThreadPoolBuilder::new().num_threads(affordable).build_global().map_err(|cause| cause.to_string())
}
