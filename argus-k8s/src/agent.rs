//! The whole loop: look, report, and do what comes back.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use argus_incident::{Hub, HubError, Orders, PullState, Report, Verifier};
use tokio::time::Instant;

use crate::Observer;
use crate::remedy::Executor;

const BUSY_PACE: Duration = Duration::from_secs(1);
const IDLE_PACE: Duration = Duration::from_secs(8);
const FORGE_PACE: Duration = Duration::from_secs(10);
/// While no plan waits and no clock runs, it rests this many times as long as a diagnosis took.
const REST: u32 = 150;
const LONGEST_BACKLOG: usize = 500;

/// What an agent is trusted with.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Powers {
    /// The only key whose approvals it accepts.
    pub verifier: Verifier,
    /// Whether it may change the cluster and open pull requests.
    pub may_write: bool,
    /// How long a symptom must stay away.
    pub grace: Duration,
}

impl Powers {
    /// Those of an agent that only reads.
    pub fn new(verifier: Verifier, grace: Duration) -> Self {
        Self { verifier, may_write: false, grace }
    }
}

/// Reports to a [`Hub`], and carries out its approved plans.
pub struct Agent {
    observer: Observer,
    hub: Arc<dyn Hub>,
    powers: Powers,
    /// Reports that the hub has not taken yet, oldest first.
    backlog: VecDeque<Report>,
    answers: BTreeMap<String, String>,
    is_busy: bool,
    forge_polled_at: Instant,
}

impl Agent {
    /// An agent that has not reported yet.
    pub fn new(observer: Observer, hub: Arc<dyn Hub>, powers: Powers) -> Self {
        let (backlog, answers) = Default::default();
        Self {
            observer,
            hub,
            powers,
            backlog,
            answers,
            is_busy: true,
            forge_polled_at: Instant::now(),
        }
    }

    /// Goes round the loop once, which takes up to ten seconds. Returns what is in its way.
    pub async fn turn(&mut self) -> Vec<String> {
        // An investigation has a time limit, so its answers go out at once.
        if self.answers.is_empty() {
            self.rest().await;
        }
        let mut report = self.observer.report().await;
        report.grace_ms = u64::try_from(self.powers.grace.as_millis()).unwrap_or(u64::MAX);
        report.answers = std::mem::take(&mut self.answers);
        let mut obstacles = self.observer.plugin_failures();
        obstacles.extend(report.sight.lost.iter().map(|why| format!("out of sight: {why}")));
        let can_see = report.sight.lost.is_none() && !report.sight.is_starting;
        self.is_busy = !can_see;
        self.queue(report);
        match self.deliver().await {
            Ok(orders) if can_see => obstacles.extend(self.obey(orders).await),
            Ok(_) => {}
            Err(error) => obstacles.push(error.to_string()),
        }
        obstacles
    }

    async fn rest(&mut self) {
        let began = Instant::now();
        let pace = if self.is_busy { BUSY_PACE } else { IDLE_PACE };
        self.observer.follow(BUSY_PACE).await;
        let rest = self.observer.diagnosis_took.saturating_mul(REST).min(pace);
        while began.elapsed() < if self.observer.has_news() { rest } else { pace } {
            self.observer.follow(2 * BUSY_PACE).await;
        }
    }

    /// Of reports in a row with the same faults, the first and the last say everything.
    fn queue(&mut self, report: Report) {
        let is_alike = |other: &Report| {
            other.faults.iter().map(|f| &f.key).eq(report.faults.iter().map(|f| &f.key))
        };
        if self.backlog.len() >= LONGEST_BACKLOG
            || self.backlog.len() > 1 && self.backlog.iter().rev().take(2).all(is_alike)
        {
            self.backlog.pop_back();
        }
        self.backlog.push_back(report);
    }

    async fn deliver(&mut self) -> Result<Orders, HubError> {
        let mut orders = Orders::default();
        while let Some(report) = self.backlog.pop_front() {
            let hub = self.hub.clone();
            let sent = tokio::task::spawn_blocking(move || (hub.report(&report), report)).await;
            let (answer, report) = sent.map_err(|error| HubError::Refused(error.to_string()))?;
            if let Err(HubError::Unavailable(_)) = answer {
                self.backlog.push_front(report);
            }
            orders = answer?;
        }
        Ok(orders)
    }

    async fn obey(&mut self, orders: Orders) -> Vec<String> {
        self.is_busy = orders.is_busy;
        self.observer.learn_of(orders.reconcilers);
        for question in orders.questions.into_iter().take(16) {
            self.answers.insert(
                question.id,
                self.observer.answer(&question.tool, &question.arguments).await,
            );
        }
        let may_poll = self.forge_polled_at.elapsed() > FORGE_PACE;
        if may_poll {
            self.forge_polled_at = Instant::now();
        }
        let mut obstacles = Vec::new();
        let mut overtaken = Vec::new();
        for incident in &orders.followed {
            let executor = Executor::new(&self.observer, &self.hub, &self.powers, incident);
            if executor.look_in(may_poll).await {
                overtaken.push(&incident.id);
            }
        }
        for incident in orders.work.iter().filter(|it| !overtaken.contains(&&it.id)) {
            let pull =
                incident.application.as_ref().and_then(|attempt| attempt.pull_request.as_ref());
            let only_waits = incident.stage == argus_incident::Stage::Apply
                && pull.is_some_and(|pull| pull.state != PullState::Synced);
            if may_poll || !only_waits {
                let executor = Executor::new(&self.observer, &self.hub, &self.powers, incident);
                obstacles.extend(
                    executor.step().await.map(|why| format!("incident {}: {why}", incident.id)),
                );
            }
        }
        obstacles
    }
}
