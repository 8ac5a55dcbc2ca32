//! Stores runs on a thread of their own, so that neither a lock nor a server holds up async code.

use std::pin::Pin;
use std::sync::{Arc, mpsc};
use std::task::{Context, Poll, Wake, Waker};
use std::thread::{self, JoinHandle, Thread};

use argus_core::Run;
use argus_store::Store;
use argus_watch::Options;
use futures_channel::oneshot;

use crate::Error;

type Job = (Run, oneshot::Sender<Result<Run, Error>>);

/// A run on its way to the store. Await it or [`wait`](Self::wait) for it, to have the judged and
/// redacted run or the reason why it was lost. If it is dropped, the run is still stored, and a
/// loss is reported through `tracing`.
pub struct Saving(oneshot::Receiver<Result<Run, Error>>);

impl Future for Saving {
    type Output = Result<Run, Error>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        Pin::new(&mut self.0).poll(context).map(|answer| answer.unwrap_or(Err(Error::NoWriter)))
    }
}

impl Saving {
    /// Blocks until the run has been stored.
    pub fn wait(mut self) -> Result<Run, Error> {
        struct Unpark(Thread);

        impl Wake for Unpark {
            fn wake(self: Arc<Self>) {
                self.0.unpark();
            }
        }

        let waker = Waker::from(Arc::new(Unpark(thread::current())));
        loop {
            match Pin::new(&mut self).poll(&mut Context::from_waker(&waker)) {
                Poll::Ready(answer) => return answer,
                Poll::Pending => thread::park(),
            }
        }
    }
}

/// Both are `None` only while it is dropped.
pub(crate) struct Writer {
    jobs: Option<mpsc::Sender<Job>>,
    thread: Option<JoinHandle<()>>,
}

impl Writer {
    pub(crate) fn start(options: &Options) -> Result<Self, Error> {
        let (jobs, waiting) = mpsc::channel::<Job>();
        let mut place = Place::new(options)?;
        let work = move || {
            for (mut run, answer) in waiting {
                if let Err(Err(error)) = answer.send(place.save(&mut run).map(|()| run)) {
                    tracing::warn!("argus lost a run: {error}");
                }
            }
        };
        let thread = thread::Builder::new().name("argus-recorder".to_owned()).spawn(work);
        Ok(Self { jobs: Some(jobs), thread: Some(thread.map_err(|_| Error::NoWriter)?) })
    }

    pub(crate) fn save(&self, run: Run) -> Saving {
        let (answer, saving) = oneshot::channel();
        if let Some(jobs) = &self.jobs {
            // If the thread has gone, the answer is dropped, and `Saving` says so.
            let _ = jobs.send((run, answer));
        }
        Saving(saving)
    }
}

impl Drop for Writer {
    fn drop(&mut self) {
        self.jobs = None;
        let _ = self.thread.take().map(JoinHandle::join);
    }
}

enum Place {
    Nowhere,
    /// It is opened for the first run, and again after a failure.
    Database {
        options: Box<Options>,
        store: Option<Store>,
    },
    #[cfg(feature = "server")]
    Server(argus_service::Remote),
}

impl Place {
    fn new(options: &Options) -> Result<Self, Error> {
        match argus_store::is_server(&options.store) {
            _ if !(options.enabled && options.persist_state) => Ok(Self::Nowhere),
            false => Ok(Self::Database { options: Box::new(options.clone()), store: None }),
            #[cfg(feature = "server")]
            true => Ok(Self::Server(argus_service::Remote::new(&options.store)?)),
            #[cfg(not(feature = "server"))]
            true => Err(Error::NoClient),
        }
    }

    fn save(&mut self, run: &mut Run) -> Result<(), Error> {
        match self {
            Self::Nowhere => {}
            Self::Database { options, store } => {
                let open = store
                    .take()
                    .filter(|it| !it.is_stale())
                    .map_or_else(|| Store::open(&options.store), Ok)?;
                run.summary.id = open.save(run)?;
                // A server keeps PostgreSQL to its size, where measuring it takes longer.
                if !options.store.contains("://") {
                    // The run is stored either way, and the next one tries again.
                    let _ = open.keep_to_size(options.max_store_size);
                }
                *store = Some(open);
            }
            #[cfg(feature = "server")]
            Self::Server(server) => server.save(run)?,
        }
        Ok(())
    }
}
