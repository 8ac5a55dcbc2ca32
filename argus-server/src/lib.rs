//! The web pages, the JSON API and OTLP ingest. A server keeps no state of its own, so any
//! number can share one PostgreSQL store.
//!
//! ```no_run
//! # async fn serve() -> Result<(), Box<dyn std::error::Error>> {
//! let listener = tokio::net::TcpListener::bind("127.0.0.1:4318").await?;
//! let pool = argus_service::Pool::new(".argus/runs", "argus", Default::default()).into();
//! let watch = argus_watch::Watch::new(Default::default())?;
//! let (server, token) = argus_server::Server::new(listener, pool, watch, Vec::new(), "ada")?;
//! println!("sign in with {token:?}");
//! Ok(server.run().await?)
//! # }
//! ```

mod api;
mod background;
mod cookie;
mod failure;
mod guard;
mod headers;
mod ingest;
mod known_secrets;
mod limits;
mod metrics;
mod model;
mod openapi;
mod pages;
mod replies;
mod routes;

use std::sync::atomic::AtomicU64;
use std::sync::{Arc, OnceLock};

use argus_service::Pool;
use argus_store::{Capability, Store, StoreError, Token};
use argus_watch::{Redactor, Watch};
use tokio::net::TcpListener;
use tokio::sync::Semaphore;

#[doc(hidden)]
pub use argus_core;
pub use background::BackgroundJobs;
#[doc(hidden)]
pub use model::Model;
pub use pages::export_run;

/// Why a server could not start or go on.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ServerError {
    /// The socket failed.
    #[error("the server's socket failed")]
    Socket(#[from] std::io::Error),
    /// The store cannot be used.
    #[error(transparent)]
    Store(#[from] StoreError),
    /// A model is configured, and cannot be used.
    #[error("`judge_model` is set, but cannot be used")]
    Model(#[from] argus_llm::LlmError),
}

/// What every request may need.
struct App {
    pool: Arc<Pool>,
    watch: Watch,
    /// For spans that wait in the store, which are cut to size only once they are a run.
    redactor: Redactor,
    hosts: Vec<String>,
    /// On loopback only: the hash of the token that was printed at start, and its rights.
    start_token: Option<(String, Token)>,
    uploads: Arc<Semaphore>,
    known_secrets: known_secrets::KnownSecrets,
    spans_taken: AtomicU64,
    read_source: OnceLock<Box<ReadSource>>,
}

type ReadSource = dyn Fn(&argus_core::Run) -> Option<(String, String)> + Send + Sync;

type Shared = axum::extract::State<Arc<App>>;

/// A server that is ready to run.
pub struct Server {
    listener: TcpListener,
    app: Arc<App>,
    jobs: BackgroundJobs,
}

impl Server {
    /// `hosts` are the names by which it may be reached, besides `localhost` and IP addresses.
    /// On loopback it also returns a token with every capability, in the name of `owner`.
    pub fn new(
        listener: TcpListener,
        pool: Arc<Pool>,
        watch: Watch,
        hosts: Vec<String>,
        owner: &str,
    ) -> Result<(Self, Option<String>), ServerError> {
        let secret =
            listener.local_addr()?.ip().is_loopback().then(argus_store::new_secret).transpose()?;
        let mut jobs = BackgroundJobs::for_incidents(pool.clone(), watch.options())?;
        // A name is given for a proxy, which ends TLS.
        let own = format!("http://{}", listener.local_addr()?);
        jobs.address = Some(hosts.first().map_or(own, |host| format!("https://{}", host.trim())));
        let app = App {
            start_token: secret
                .as_ref()
                .map(|secret| (Token::hash(secret), Token::new(owner, Capability::ALL, None))),
            redactor: Redactor::new(&watch.options().redact_keys, u64::MAX),
            uploads: Semaphore::new(limits::UPLOADS_AT_ONCE).into(),
            known_secrets: Default::default(),
            spans_taken: AtomicU64::new(0),
            read_source: OnceLock::new(),
            pool,
            watch,
            hosts,
        };
        let app = Arc::new(app);
        jobs.app = Some(app.clone());
        Ok((Self { listener, app, jobs }, secret))
    }

    /// Lets a run's page show the source at its root cause, which `read` gives as a file's name
    /// and its lines. Whoever sends a trace can name any file, so a server that others can reach
    /// shows none.
    pub fn with_source(
        self,
        read: impl Fn(&argus_core::Run) -> Option<(String, String)> + Send + Sync + 'static,
    ) -> Self {
        if self.app.start_token.is_some() && self.app.hosts.is_empty() {
            self.app.read_source.get_or_init(|| Box::new(read));
        }
        self
    }

    /// Serves until it is dropped. Trouble in the background is logged with `tracing`.
    pub async fn run(self) -> Result<(), ServerError> {
        use axum::serve::ListenerExt;
        let listener = self.listener.tap_io(|stream| drop(stream.set_nodelay(true)));
        tokio::select! {
            served = axum::serve(listener, routes::router(self.app)) => Ok(served?),
            () = self.jobs.run() => Ok(()),
        }
    }
}

fn now() -> argus_core::Timestamp {
    std::time::SystemTime::now().into()
}

/// Does `work` on a thread that may block.
async fn blocking<T: Send + 'static>(
    pool: &Arc<Pool>,
    work: impl FnOnce(&Store) -> Result<T, StoreError> + Send + 'static,
) -> Result<T, StoreError> {
    let pool = pool.clone();
    tokio::task::spawn_blocking(move || pool.with(work))
        .await
        .unwrap_or_else(|error| Err(StoreError::Denied(error.to_string())))
}
