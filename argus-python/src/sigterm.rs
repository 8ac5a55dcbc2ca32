//! Makes sure that SIGTERM still ends a process whose main thread cannot run Python's handler.
//!
//! That handler waits while the main thread is in native code. So a thread watches for the signal
//! too, has the runs stored, and ends the process. While no thread watches, the signal ends it at once.

use pyo3::prelude::*;

/// Stands behind the Python handler of SIGTERM. A later call to `signal.signal` displaces it.
#[pyclass(module = "argus._native")]
pub(crate) struct Watchdog {
    #[cfg(unix)]
    inner: unix::Watchdog,
}

#[cfg(unix)]
#[pymethods]
impl Watchdog {
    #[new]
    fn new() -> PyResult<Self> {
        Ok(Self { inner: unix::Watchdog::install()? })
    }

    /// From now on, SIGTERM has `store` called before it ends the process.
    fn start(&mut self, store: Py<PyAny>) -> PyResult<()> {
        Ok(self.inner.start(store)?)
    }

    /// Ends its thread, which a process that forks must not have.
    fn stop(&mut self) {
        self.inner.stop();
    }
}

#[cfg(unix)]
mod unix {
    use std::io;
    use std::sync::Arc;
    use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
    use std::sync::mpsc;
    use std::thread::{self, JoinHandle};
    use std::time::Duration;

    use pyo3::prelude::*;
    use signal_hook::consts::SIGTERM;

    const POLL: Duration = Duration::from_millis(100);
    /// Python's handler has this long to do the job itself.
    const HEAD_START: Duration = Duration::from_millis(300);
    const LONGEST_WAIT_FOR_GIL: Duration = Duration::from_secs(1);
    /// A container is killed ten seconds after it is asked to stop.
    const LONGEST_STORING: Duration = Duration::from_secs(8);

    pub(super) struct Watchdog {
        is_unwatched: Arc<AtomicBool>,
        has_signal: Arc<AtomicBool>,
        thread: Option<JoinHandle<()>>,
    }

    impl Watchdog {
        pub(super) fn install() -> io::Result<Self> {
            let (is_unwatched, has_signal) = (Arc::new(AtomicBool::new(true)), Arc::default());
            signal_hook::flag::register_conditional_default(SIGTERM, Arc::clone(&is_unwatched))?;
            signal_hook::flag::register(SIGTERM, Arc::clone(&has_signal))?;
            Ok(Self { is_unwatched, has_signal, thread: None })
        }

        pub(super) fn start(&mut self, store: Py<PyAny>) -> io::Result<()> {
            if self.thread.is_some() {
                return Ok(());
            }
            let (is_unwatched, has_signal) = (self.is_unwatched.clone(), self.has_signal.clone());
            // A flag is polled because a pipe would also carry the signals of forked children.
            let watch = move || {
                while !has_signal.load(SeqCst) {
                    if is_unwatched.load(SeqCst) {
                        return;
                    }
                    thread::park_timeout(POLL);
                }
                store_and_end(store);
            };
            self.is_unwatched.store(false, SeqCst);
            let thread = thread::Builder::new().name("argus".to_owned()).spawn(watch);
            self.thread = Some(thread.inspect_err(|_| self.is_unwatched.store(true, SeqCst))?);
            Ok(())
        }

        pub(super) fn stop(&mut self) {
            self.is_unwatched.store(true, SeqCst);
            if let Some(thread) = self.thread.take() {
                thread.thread().unpark();
                let _ = thread.join();
            }
        }
    }

    fn store_and_end(store: Py<PyAny>) {
        thread::sleep(HEAD_START);
        let (began, progress) = mpsc::channel();
        let _ = thread::Builder::new().spawn(move || {
            Python::try_attach(|py| {
                let _ = began.send(());
                let _ = store.call0(py);
            });
        });
        if progress.recv_timeout(LONGEST_WAIT_FOR_GIL).is_ok() {
            // This returns when the sender is dropped.
            let _ = progress.recv_timeout(LONGEST_STORING);
        }
        let _ = signal_hook::low_level::emulate_default_handler(SIGTERM);
    }
}
