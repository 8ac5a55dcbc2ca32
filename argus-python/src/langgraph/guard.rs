//! Keeps the handler's own faults from the user's program.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::thread::{self, ThreadId};
use std::time::{Duration, Instant};

use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;

use super::Object;

const LONGEST_WAIT: Duration = Duration::from_secs(2);

/// The GIL orders every use of these.
static UNDER_WAY: AtomicUsize = AtomicUsize::new(0);
static EXITING: OnceLock<ThreadId> = OnceLock::new();

/// Does the `work` of a callback. The handler decides which errors the program may see.
pub(super) fn guarded(handler: &Object<'_>, work: impl FnOnce() -> PyResult<()>) -> PyResult<()> {
    if EXITING.get().is_some_and(|exiting| *exiting != thread::current().id()) {
        return Ok(());
    }
    UNDER_WAY.fetch_add(1, Relaxed);
    let panicked = |_| Err(PyRuntimeError::new_err("the native recorder panicked"));
    let done = catch_unwind(AssertUnwindSafe(work))
        .unwrap_or_else(panicked)
        .or_else(|error| handler.call_method1("_on_own_error", (error,)).map(drop));
    // A child that was forked inside a callback has counted from 0 since.
    UNDER_WAY.store(UNDER_WAY.load(Relaxed).saturating_sub(1), Relaxed);
    done
}

/// Has other threads' callbacks do nothing from now on, and waits for those that are under way.
///
/// An interpreter that exits ends its daemon threads by unwinding them, which aborts the process
/// if one is in Python code that native code has called.
#[pyfunction]
pub(crate) fn close_callbacks(py: Python<'_>) {
    EXITING.get_or_init(|| thread::current().id());
    let began = Instant::now();
    while UNDER_WAY.load(Relaxed) > 0 && began.elapsed() < LONGEST_WAIT {
        py.detach(|| thread::sleep(Duration::from_millis(1)));
    }
}

/// For a forked child, which has none of its parent's other threads.
#[pyfunction]
pub(crate) fn forget_callbacks() {
    UNDER_WAY.store(0, Relaxed);
}
