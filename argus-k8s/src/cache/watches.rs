//! One watch for each kind, kept up as kinds, rights and the API server come and go.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use argus_incident::Unseen;
use futures::StreamExt;
use kube::api::{Api, DynamicObject};
use kube::runtime::watcher::{self, Event};
use tokio::sync::{Notify, Semaphore, mpsc};
use tokio::task::{AbortHandle, JoinSet};
use tokio::time::{Instant, sleep, timeout};

use super::discovery::{Served, discover};
use super::item::trimmed;
use crate::{Cluster, ClusterError};

const HEARTBEAT: Duration = Duration::from_secs(5);
const REDISCOVERY: Duration = Duration::from_secs(60);
/// Rights are checked only when a watch starts, so this is how soon a lost one is noticed.
const WATCH_SECONDS: u32 = 120;
/// A page is parsed whole, into trees that are many times its size.
const PAGE: u32 = 150;
const LONGEST_LIST_PAUSE: Duration = Duration::from_secs(30);
/// Each watch holds a connection, and a process may often have only 1,024 open files. The custom
/// kinds beyond these are listed once a minute.
const MOST_CUSTOM_WATCHES: usize = 600;
const LISTS_AT_ONCE: usize = 32;

/// A kind's name is its `kind`, or `Kind.group` if another group has taken that.
pub(crate) enum Update {
    /// These kinds exist, and these groups did not answer.
    Discovered(BTreeMap<String, Served>, Vec<Unseen>),
    Put(Arc<str>, Box<[u8]>),
    Removed(Arc<str>, Option<String>, String),
    /// The kind is being listed again, and what is not put by the end of that is gone.
    Relisting(Arc<str>),
    /// Every object of the kind has been put.
    Listed(Arc<str>),
    /// What was known of the kind can no longer be trusted.
    KindLost(Arc<str>, ClusterError),
    /// Nothing can.
    Lost(String),
}

/// The watches end when this is dropped.
pub(crate) struct Watches {
    pub(crate) updates: mpsc::Receiver<Update>,
    _supervisor: JoinSet<()>,
}

impl Watches {
    pub(crate) fn start(cluster: Cluster) -> Self {
        let (sender, updates) = mpsc::channel(512);
        let mut supervisor = JoinSet::new();
        supervisor.spawn(async move {
            let mut known = Known::default();
            loop {
                let Err(error) = supervise(&cluster, &sender, &mut known).await;
                let _ = sender.send(Update::Lost(error.to_string())).await;
                sleep(HEARTBEAT / 2).await;
            }
        });
        Self { updates, _supervisor: supervisor }
    }
}

/// Every kind that has been served, and since when it has not been.
#[derive(Default)]
struct Known(BTreeMap<String, Option<Instant>>);

impl Known {
    /// An API server that has just started lists only some kinds, so a kind is out of sight for
    /// a while before it counts as gone.
    fn missing_from(&mut self, served: &BTreeMap<String, Served>) -> Vec<Unseen> {
        self.0
            .retain(|_, since| since.get_or_insert_with(Instant::now).elapsed() < 2 * REDISCOVERY);
        self.0.extend(served.keys().map(|name| (name.clone(), None)));
        let missing = self.0.iter().filter(|(_, since)| since.is_some());
        missing.map(|(name, _)| Unseen::new(name, "it is no longer served")).collect()
    }
}

/// Returns when the API server stops answering. Every watch then ends, because one on a dead
/// connection looks just like a quiet one.
async fn supervise(
    cluster: &Cluster,
    sender: &mpsc::Sender<Update>,
    known: &mut Known,
) -> Result<std::convert::Infallible, ClusterError> {
    let mut tasks = JoinSet::new();
    let mut running = BTreeMap::<String, (Served, AbortHandle)>::new();
    let shared = Arc::new(Shared {
        cluster: cluster.clone(),
        sender: sender.clone(),
        kinds_changed: Notify::new(),
        lists: Semaphore::new(LISTS_AT_ONCE),
        custom_watches: Semaphore::new(MOST_CUSTOM_WATCHES),
    });
    loop {
        let (mut found, mut silent) = discover(cluster).await?;
        found.retain(|kind| {
            kind.is_namespaced
                || cluster.identity.namespace.is_none()
                || ["Node", "StorageClass", "IngressClass"].contains(&&*kind.resource.kind)
        });
        running.retain(|_, (kind, task)| {
            let stays = found.iter().any(|new| new.resource == kind.resource)
                || silent.iter().any(|group| group.what == kind.resource.api_version);
            if !stays {
                task.abort();
            }
            stays
        });
        while tasks.try_join_next().is_some() {}
        let mut kinds: BTreeMap<_, _> =
            running.iter().map(|(name, (kind, _))| (name.clone(), kind.clone())).collect();
        for kind in found
            .into_iter()
            .filter(|new| !running.values().any(|(kind, _)| kind.resource == new.resource))
        {
            kinds.insert(kind.name_among(&kinds), kind);
        }
        let missing = known.missing_from(&kinds);
        let pause = if missing.is_empty() { REDISCOVERY } else { HEARTBEAT };
        silent.extend(missing);
        let _ = sender.send(Update::Discovered(kinds.clone(), silent)).await;
        for (name, kind) in kinds {
            running.entry(name.clone()).or_insert_with(|| {
                let watch = follow(shared.clone(), name.into(), kind.clone());
                (kind, tasks.spawn(watch))
            });
        }
        let next = Instant::now() + pause;
        while Instant::now() < next
            && timeout(HEARTBEAT, shared.kinds_changed.notified()).await.is_err()
        {
            let asked_at = Instant::now();
            match cluster.get("/version").await {
                // A connection that was closed while it was idle fails at once.
                Err(_) if asked_at.elapsed() < HEARTBEAT => cluster.get("/version").await?,
                answer => answer?,
            };
        }
        // Discovery lags a little behind a new definition.
        sleep(Duration::from_secs(1)).await;
    }
}

/// What the watches of one connection have in common.
struct Shared {
    cluster: Cluster,
    sender: mpsc::Sender<Update>,
    kinds_changed: Notify,
    lists: Semaphore,
    custom_watches: Semaphore,
}

async fn follow(shared: Arc<Shared>, name: Arc<str>, kind: Served) {
    let slot = kind.is_custom().then(|| shared.custom_watches.try_acquire());
    let is_polled = matches!(slot, Some(Err(_)));
    let mut pause = Duration::from_millis(250);
    let mut failed_at = None::<Instant>;
    loop {
        let (listed_at, error) = list_and_watch(&shared, &name, &kind, is_polled).await;
        let Some(error) = error else {
            sleep(REDISCOVERY).await;
            continue;
        };
        let is_forbidden = matches!(error, ClusterError::Refused { code: 403, .. });
        // Proxies cut connections, and versions expire. Only a second error in a row counts.
        let is_first = failed_at.replace(Instant::now()).is_none_or(|at| at.elapsed() > HEARTBEAT);
        if is_first && listed_at.is_some() && !is_forbidden {
            continue;
        }
        let _ = shared.sender.send(Update::KindLost(name.clone(), error)).await;
        pause = match listed_at.is_some_and(|at| at.elapsed() > HEARTBEAT) {
            true => Duration::from_millis(250),
            false => (pause * 2).min(HEARTBEAT * if is_forbidden { 6 } else { 2 }),
        };
        sleep(pause).await;
    }
}

/// Returns when the list was whole, and the error that ended the watch.
async fn list_and_watch(
    shared: &Shared,
    name: &Arc<str>,
    kind: &Served,
    is_polled: bool,
) -> (Option<Instant>, Option<ClusterError>) {
    let Shared { cluster, sender, .. } = shared;
    let mut turn = Some(shared.lists.acquire().await);
    let api: Api<DynamicObject> =
        match cluster.identity.namespace.as_ref().filter(|_| kind.is_namespaced) {
            Some(namespace) => Api::namespaced_with(cluster.client(), namespace, &kind.resource),
            None => Api::all_with(cluster.client(), &kind.resource),
        };
    let only = if kind.is("", "Event") { "type=Warning" } else { "" };
    let config = watcher::Config::default().page_size(PAGE).timeout(WATCH_SECONDS).fields(only);
    let defines_kinds = matches!(&**name, "CustomResourceDefinition" | "APIService");
    let mut events = watcher::watcher(api, config).boxed();
    let mut listed_at = None;
    while !(is_polled && listed_at.is_some()) {
        let patience =
            if listed_at.is_some() { Duration::from_secs(86_400) } else { LONGEST_LIST_PAUSE };
        let update = match timeout(patience, events.next()).await {
            Ok(Some(Ok(Event::Init))) => Update::Relisting(name.clone()),
            Ok(Some(Ok(Event::InitDone))) => Update::Listed(name.clone()),
            Ok(Some(Ok(Event::InitApply(object) | Event::Apply(object)))) => {
                Update::Put(name.clone(), trimmed(object, &kind.resource))
            }
            Ok(Some(Ok(Event::Delete(object)))) => Update::Removed(
                name.clone(),
                object.metadata.namespace,
                object.metadata.name.unwrap_or_default(),
            ),
            Ok(Some(Err(error))) => return (listed_at, Some(explain(error))),
            Err(_) if listed_at.is_some() => continue,
            _ => {
                let late = ClusterError::Unreachable("its list did not come in time".to_owned());
                return (listed_at, Some(late));
            }
        };
        if defines_kinds && listed_at.is_some() {
            shared.kinds_changed.notify_one();
        }
        if matches!(update, Update::Listed(_)) {
            listed_at = Some(Instant::now());
            drop(turn.take());
        }
        let _ = sender.send(update).await;
    }
    (listed_at, None)
}

fn explain(error: watcher::Error) -> ClusterError {
    match error {
        watcher::Error::InitialListFailed(error)
        | watcher::Error::WatchStartFailed(error)
        | watcher::Error::WatchFailed(error) => error.into(),
        watcher::Error::WatchError(status) => kube::Error::Api(status).into(),
        other => ClusterError::Unreachable(other.to_string()),
    }
}
