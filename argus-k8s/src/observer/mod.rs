//! Keeps up with a cluster, and says what is wrong with it now.

mod circumstances;
mod faults;
mod feed;
mod scan;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::time::Duration;

use argus_core::{Subject, Timestamp};
use argus_incident::{Reconciler, Report};
use argus_watch::{Options, Redactor, Roster};
use futures::StreamExt;
use tokio::time::{Instant, timeout, timeout_at};

use crate::cache::{Probes, Watches, World};
use crate::cluster::Identity;
use crate::diagnosis::LogKey;
use crate::files::Dump;
use crate::heuristics::Fields;
use crate::repository::Sources;
use crate::{Action, Cluster, ClusterError, detectors, now};
use circumstances::Recent;
use feed::Feed;
pub use scan::Scan;

/// Some verdicts change with time alone.
const LONGEST_BETWEEN_DIAGNOSES: Duration = Duration::from_secs(60);
const LOGS_AT_ONCE: usize = 16;
const LOG_PACE: Duration = Duration::from_secs(20);
const LONGEST_ANSWER: Duration = Duration::from_secs(5);

/// A view of one cluster. As a [`Remediation`](argus_core::Remediation) it can write, but only
/// what has been approved.
pub struct Observer {
    pub(crate) world: World,
    pub(crate) options: Options,
    pub(crate) redactor: Redactor,
    /// Applications in other clusters that own something here.
    pub(crate) elsewhere: Vec<Reconciler>,
    pub(crate) menus: BTreeMap<Subject, Vec<Action>>,
    pub(crate) diagnosis_took: Duration,
    pub(crate) feed: Feed,
    pub(crate) logs: BTreeMap<LogKey, Result<String, String>>,
    logs_renewed_at: Instant,
    probes: Probes,
    sustain: Duration,
    sources: Sources,
    /// The faults of the last hour, by key.
    recent: BTreeMap<String, Recent>,
    secrets_checked_at: Option<(Instant, BTreeSet<Subject>)>,
    latest: Report,
    /// The objects that are unwell, and not yet part of a fault.
    undecided: Vec<Subject>,
    /// The keys of the faults that wait for a log.
    incomplete: Vec<String>,
    /// `None` once something has changed.
    diagnosed_at: Option<Instant>,
}

impl Observer {
    /// Starts watching, with the built-in detectors and the plugins of `options`. It must be
    /// called within a Tokio runtime.
    pub fn new(
        cluster: Cluster,
        options: Options,
        sustain: Duration,
    ) -> Result<Self, ClusterError> {
        Self::live(cluster, options, sustain, false)
    }

    /// In one look, what is wrong counts as having lasted unless it says not.
    pub(crate) fn live(
        cluster: Cluster,
        options: Options,
        sustain: Duration,
        is_one_look: bool,
    ) -> Result<Self, ClusterError> {
        let identity = cluster.identity.clone();
        let watches = Watches::start(cluster.clone());
        Self::with(identity, Feed::Live(Box::new(cluster), watches), options, sustain, is_one_look)
    }

    /// Reads snapshots, the output of `kubectl get -o yaml` or `-o json`, and folders of
    /// `kubectl cluster-info dump`. Of `access`, only the namespace and the name count.
    pub fn of_files(
        paths: &[PathBuf],
        access: &crate::Access,
        options: Options,
        sustain: Duration,
    ) -> Result<Self, ClusterError> {
        let mut dump = Dump::read(paths, access, sustain)?;
        let identity = dump.identity.clone();
        let at = dump.taken_at;
        let updates = std::mem::take(&mut dump.updates);
        let missing_secrets = std::mem::take(&mut dump.missing_secrets);
        let mut observer =
            Self::with(identity, Feed::Files(Box::new(dump)), options, sustain, true)?;
        observer.world.is_from_files = true;
        observer.world.missing_secrets = missing_secrets;
        for update in updates {
            observer.probes.take(update, &mut observer.world, at);
        }
        observer.probes.catch_up(&observer.world, at);
        Ok(observer)
    }

    fn with(
        identity: Identity,
        feed: Feed,
        options: Options,
        sustain: Duration,
        is_only_look: bool,
    ) -> Result<Self, ClusterError> {
        let mut latest = Report::default();
        latest.cluster = identity.name.clone();
        latest.cluster_id = identity.id.clone();
        latest.started_at = feed.now();
        latest.at = feed.now();
        let redactor = || Redactor::new(&options.redact_keys, 1 << 20);
        Ok(Self {
            probes: Probes::new(Roster::new(
                &options,
                detectors::for_looks(sustain, is_only_look),
            )?),
            redactor: redactor(),
            world: World::new(identity, redactor()),
            elsewhere: Vec::new(),
            menus: BTreeMap::new(),
            sources: Sources::default(),
            logs: BTreeMap::new(),
            logs_renewed_at: Instant::now(),
            recent: BTreeMap::new(),
            secrets_checked_at: None,
            diagnosed_at: None,
            diagnosis_took: Duration::ZERO,
            undecided: Vec::new(),
            incomplete: Vec::new(),
            feed,
            options,
            sustain,
            latest,
        })
    }

    pub(crate) fn connection(&self) -> Result<&Cluster, ClusterError> {
        match &self.feed {
            Feed::Live(cluster, _) => Ok(cluster),
            Feed::Files(_) => Err(ClusterError::NoPlan("files cannot be changed")),
        }
    }

    /// A line for each plugin that has panicked and been turned off.
    pub fn plugin_failures(&self) -> Vec<String> {
        self.probes.roster.failures()
    }

    /// Takes updates for `time`, and then whatever has already come.
    pub(crate) async fn follow(&mut self, time: Duration) {
        let Feed::Live(_, watches) = &mut self.feed else { return };
        let deadline = Instant::now() + time;
        let mut has_changed = false;
        while let Ok(Some(update)) = timeout_at(deadline, watches.updates.recv()).await {
            has_changed |= self.probes.take(update, &mut self.world, now());
            // A cluster that is never quiet must still be reported on.
            if deadline.elapsed() > Duration::from_secs(2) {
                break;
            }
        }
        if self.probes.catch_up(&self.world, now()) || has_changed {
            self.diagnosed_at = None;
        }
    }

    pub(crate) fn has_news(&self) -> bool {
        self.diagnosed_at.is_none()
    }

    pub(crate) fn learn_of(&mut self, elsewhere: Vec<Reconciler>) {
        if self.elsewhere != elsewhere {
            self.elsewhere = elsewhere;
            self.diagnosed_at = None;
        }
    }

    /// A connection that has frozen looks like a quiet cluster. So a report is only as new as the
    /// last question that was answered, and has what the watches sent in the meantime.
    async fn confirmed_at(&mut self) -> Option<Timestamp> {
        let Ok(cluster) = self.connection() else { return Some(self.feed.now()) };
        let asked_at = now();
        let began = Instant::now();
        timeout(LONGEST_ANSWER, cluster.get("/version")).await.ok()?.ok()?;
        self.follow(began.elapsed()).await;
        Some(asked_at)
    }

    /// Learns which of the Secrets that Ingresses name are missing.
    async fn check_secrets(&mut self) {
        let named = |ingress: &crate::cache::Item| -> Vec<Subject> {
            let body = ingress.body();
            let namespace = ingress.subject.namespace.as_deref();
            let names = body.at("spec.tls").items().map(|entry| entry.text("secretName"));
            let is_a_name = |name: &&str| {
                name.starts_with(char::is_alphanumeric)
                    && name.chars().all(|c| c.is_ascii_alphanumeric() || "-.".contains(c))
            };
            names
                .filter(is_a_name)
                .map(|name| self.world.cluster.subject(namespace, "Secret", name))
                .collect()
        };
        let Ok(cluster) = self.connection() else { return };
        let wanted: BTreeSet<Subject> = self.world.everywhere("Ingress").flat_map(named).collect();
        let is_fresh = |(at, checked): &(Instant, _)| {
            *checked == wanted && at.elapsed() < LONGEST_BETWEEN_DIAGNOSES
        };
        if self.secrets_checked_at.as_ref().is_some_and(is_fresh) {
            return;
        }
        let answers = futures::stream::iter(wanted.clone())
            .map(async |secret| cluster.lacks_secret(&secret).await.then_some(secret));
        let answers = answers
            .buffer_unordered(LOGS_AT_ONCE)
            .take_until(Box::pin(tokio::time::sleep(LONGEST_ANSWER)));
        let missing: BTreeSet<Subject> =
            answers.collect::<Vec<_>>().await.into_iter().flatten().collect();
        self.secrets_checked_at = Some((Instant::now(), wanted));
        if missing != self.world.missing_secrets {
            self.world.missing_secrets = missing;
            self.probes.outdate(self.world.everywhere("Ingress"));
            self.probes.catch_up(&self.world, now());
        }
    }

    pub(crate) async fn report(&mut self) -> Report {
        let confirmed_at = self.confirmed_at().await;
        if self.diagnosed_at.is_none_or(|at| at.elapsed() > LONGEST_BETWEEN_DIAGNOSES) {
            self.check_secrets().await;
            let began = Instant::now();
            let wanted = self.diagnose();
            self.diagnosis_took = began.elapsed();
            if self.fetch_logs(wanted).await | self.sources.refresh().await {
                self.diagnose();
            }
            self.diagnosed_at = Some(Instant::now());
        }
        self.latest.sight = self.world.sight();
        let is_blind = self.latest.sight.lost.is_some();
        self.latest.at = confirmed_at.or(is_blind.then(now)).unwrap_or(self.latest.at);
        self.latest.clone()
    }

    /// Returns whether there are new ones.
    async fn fetch_logs(&mut self, wanted: Vec<LogKey>) -> bool {
        let mut earlier = std::mem::take(&mut self.logs);
        // The log of a container that still runs goes on, so it is read again now and then.
        let is_due = self.logs_renewed_at.elapsed() > LOG_PACE;
        if is_due {
            self.logs_renewed_at = Instant::now();
        }
        self.logs.extend(wanted.iter().filter_map(|key| earlier.remove_entry(key)));
        let is_known = |key: &LogKey| {
            self.logs.get(key).is_some_and(|log| {
                log.as_ref().is_ok_and(|it| !is_due || key.has_ended && !it.is_empty())
            })
        };
        let missing: Vec<_> = wanted.into_iter().filter(|key| !is_known(key)).collect();
        let read = async |key: LogKey| {
            let log = self.feed.log(&key.pod, &key.container, key.is_previous).await;
            (key, log)
        };
        let is_any = !missing.is_empty();
        let enough = Box::pin(tokio::time::sleep(Duration::from_secs(6)));
        let fetched: Vec<_> = futures::stream::iter(missing)
            .map(read)
            .buffer_unordered(LOGS_AT_ONCE)
            .take_until(enough)
            .collect()
            .await;
        self.logs.extend(fetched);
        is_any
    }
}
