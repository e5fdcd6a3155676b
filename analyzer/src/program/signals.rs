//! The two signals that files can raise. Ctrl-C needs no handler: scratch files have no names.

/// From now on, a mapped file that shrinks ends the program with a message and exit code 2,
/// and a file that passes `ulimit -f` is an error like a full disk.
#[cfg(unix)]
#[expect(unsafe_code)]
pub fn guard(dump_name: &str) {
    use std::sync::atomic::{AtomicPtr, Ordering};
    static MESSAGE: AtomicPtr<String> = AtomicPtr::new(std::ptr::null_mut());

    extern "C" fn report_and_exit(_signal: libc::c_int) {
        // SAFETY: a message is stored before this handler is installed, and none is ever changed or freed.
        let message = unsafe { &*MESSAGE.load(Ordering::Acquire) };
        // SAFETY: both calls are async-signal-safe, and the pointer and length are those of a live string.
        unsafe {
            libc::write(libc::STDERR_FILENO, message.as_ptr().cast(), message.len());
            libc::_exit(2);
        }
    }

    let name = heapglass_report::printable(dump_name);
    let message = format!("error: {name}: the dump or its index was shortened, or its disk failed, while being read\n");
    MESSAGE.store(Box::into_raw(Box::new(message)), Ordering::Release);
    // SAFETY: the handler only reads a string that is never changed again, and does not return.
    unsafe {
        libc::signal(libc::SIGBUS, report_and_exit as *const () as libc::sighandler_t);
        libc::signal(libc::SIGXFSZ, libc::SIG_IGN);
    }
}

/// Windows lets nobody shorten a mapped file.
#[cfg(not(unix))]
pub fn guard(_dump_name: &str) {}
