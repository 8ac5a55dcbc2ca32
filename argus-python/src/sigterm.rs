//! Makes sure that SIGTERM still ends a process whose main thread cannot run Python's handler.
//!
//! That handler waits while the main thread is in native code. So a thread watches for the signal
//! too, has the runs stored, and ends the process.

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
    fn store_first(&mut self, store: Py<PyAny>) -> PyResult<()> {
        Ok(self.inner.start(store)?)
    }

    /// From now on, SIGTERM ends the process at once. This takes no thread, so it suits a fork.
    fn end_at_once(&mut self) {
        self.inner.stop(true);
    }

    /// From now on, SIGTERM is left to Python's handler.
    fn stand_aside(&mut self) {
        self.inner.stop(false);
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

    #[derive(Default)]
    pub(super) struct Watchdog {
        ends_at_once: Arc<AtomicBool>,
        has_signal: Arc<AtomicBool>,
        /// The thread, which ends when the sender is dropped.
        watcher: Option<(mpsc::Sender<()>, JoinHandle<()>)>,
    }

    impl Watchdog {
        pub(super) fn install() -> io::Result<Self> {
            let this = Self::default();
            signal_hook::flag::register_conditional_default(SIGTERM, this.ends_at_once.clone())?;
            signal_hook::flag::register(SIGTERM, this.has_signal.clone())?;
            Ok(this)
        }

        pub(super) fn start(&mut self, store: Py<PyAny>) -> io::Result<()> {
            if self.watcher.is_some() {
                return Ok(());
            }
            // An earlier signal was the program's own to handle.
            self.has_signal.store(false, SeqCst);
            let has_signal = self.has_signal.clone();
            let (sender, stopped) = mpsc::channel();
            // A flag is polled because a pipe would also carry the signals of forked children.
            let watch = move || {
                while stopped.recv_timeout(POLL) == Err(mpsc::RecvTimeoutError::Timeout) {
                    if has_signal.load(SeqCst) {
                        return store_and_end(store);
                    }
                }
            };
            self.watcher =
                Some((sender, thread::Builder::new().name("argus".into()).spawn(watch)?));
            self.ends_at_once.store(false, SeqCst);
            Ok(())
        }

        pub(super) fn stop(&mut self, ends_at_once: bool) {
            self.ends_at_once.store(ends_at_once, SeqCst);
            if let Some((sender, thread)) = self.watcher.take() {
                drop(sender);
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
