//! Takes one incident one step further. Every step can be repeated after a crash: the intent is
//! stored before a write, and the object is read before the write is tried again.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use argus_core::{Remediation, Value, WriteOutcome};
use argus_incident::{
    Application, Approved, Hub, HubError, Incident, Progress, Proposal, PullState, Refusal,
    SourceEdit, Stage,
};

use super::in_place::{has_old_values, holds, is_untouched, staleness};
use super::plan::REPLACE_POD;
use super::route::{Routing, decide};
use crate::cache::version_of;
use crate::repository::{Forge, ForgeError};
use crate::{ClusterError, Observer, Powers, now};

const FORGE_PATIENCE: Duration = Duration::from_secs(300);

pub(crate) struct Executor<'a> {
    observer: &'a Observer,
    hub: &'a Arc<dyn Hub>,
    powers: &'a Powers,
    incident: &'a Incident,
    has_claimed: AtomicBool,
    /// Whether a write under this approval cannot be ruled out.
    may_have_written: AtomicBool,
}

/// Why a step ended early.
enum Halt {
    /// The approval is void.
    Refused(String),
    /// It is void only because other fields have changed, which made this version.
    Outdated(String, String),
    /// The step will be tried again.
    Later(String),
    /// The same, however long it takes: the forge has said when to come back.
    Throttled(String),
}

impl From<ClusterError> for Halt {
    fn from(error: ClusterError) -> Self {
        match error {
            ClusterError::NoPlan(why) => Halt::Refused(why.to_owned()),
            other => Halt::Later(other.to_string()),
        }
    }
}

impl From<ForgeError> for Halt {
    fn from(error: ForgeError) -> Self {
        match error {
            ForgeError::Throttled(_) => Halt::Throttled(error.to_string()),
            ForgeError::Unavailable(_) => Halt::Later(error.to_string()),
            _ => Halt::Refused(error.to_string()),
        }
    }
}

impl From<Refusal> for Halt {
    fn from(refusal: Refusal) -> Self {
        Halt::Refused(refusal.to_string())
    }
}

impl<'a> Executor<'a> {
    pub(crate) fn new(
        observer: &'a Observer,
        hub: &'a Arc<dyn Hub>,
        powers: &'a Powers,
        incident: &'a Incident,
    ) -> Self {
        let (has_claimed, may_have_written) = Default::default();
        let executor = Self { observer, hub, powers, incident, has_claimed, may_have_written };
        // Whoever made an earlier claim may have written, and died before it could say so.
        executor.suspect_a_write(executor.attempt().is_some());
        executor
    }

    fn suspect_a_write(&self, is_suspected: bool) {
        self.may_have_written.store(is_suspected, Ordering::Relaxed);
    }

    /// Returns why it has to wait, if it does.
    pub(crate) async fn step(&self) -> Option<String> {
        let done = if self.incident.stage == Stage::Validate {
            self.validate().await
        } else {
            self.carry_out().await
        };
        let (why, rebase_on) = match done.err()? {
            Halt::Refused(why) if self.incident.stage == Stage::Apply => (why, None),
            Halt::Outdated(why, version) => (why, Some(version)),
            Halt::Later(why) if self.has_waited_too_long_for_the_forge() => (why, None),
            Halt::Refused(why) | Halt::Later(why) | Halt::Throttled(why) => {
                let _ = self.tell(Progress::Waiting { why: format!("Waiting: {why}.") }).await;
                return Some(why);
            }
        };
        let is_claimed = self.attempt().is_some() || self.has_claimed.load(Ordering::Relaxed);
        let refused = Progress::Refused {
            nonce: self.nonce(),
            why: format!("{why}."),
            is_claimed,
            rebase_on,
            may_have_written: self.may_have_written.load(Ordering::Relaxed),
        };
        self.tell(refused).await.err().map(|error| error.to_string())
    }

    /// A change in place must be validated, whether or not its pull request can be opened.
    fn has_waited_too_long_for_the_forge(&self) -> bool {
        let applied_at = self
            .attempt()
            .and_then(|attempt| attempt.applied_at)
            .filter(|_| self.incident.stage == Stage::Apply);
        applied_at.is_some_and(|at| now().since(at) > FORGE_PATIENCE)
    }

    fn nonce(&self) -> String {
        self.incident.approval.as_ref().map(|approval| approval.nonce.clone()).unwrap_or_default()
    }

    fn attempt(&self) -> Option<&Application> {
        self.incident.application.as_ref().filter(|attempt| attempt.nonce == self.nonce())
    }

    async fn tell(&self, progress: Progress) -> Result<(), HubError> {
        let hub = self.hub.clone();
        let id = self.incident.id.clone();
        let told = tokio::task::spawn_blocking(move || hub.progress(&id, &progress)).await;
        told.unwrap_or_else(|error| Err(HubError::Unavailable(error.to_string())))
    }

    async fn record(&self, progress: Progress) -> Result<(), Halt> {
        self.tell(progress).await.map_err(|error| Halt::Later(error.to_string()))
    }

    async fn validate(&self) -> Result<(), Halt> {
        let Some(proposal) = &self.incident.recommendation.plan else { return Ok(()) };
        let live = self.observer.read_target(&proposal.plan).await?;
        self.record(Progress::Checked {
            plan: proposal.digest.clone(),
            holds: holds(&proposal.plan, &live),
            version: version_of(&live),
        })
        .await
    }

    async fn carry_out(&self) -> Result<(), Halt> {
        let proposal =
            self.powers.verifier.authenticate(self.incident, &self.observer.world.cluster.id)?;
        let is_applied = self.attempt().is_some_and(|attempt| attempt.applied_at.is_some());
        match proposal.route.writes_in_place() && !is_applied {
            true => self.in_place(proposal).await,
            false => self.by_pull_request(proposal).await,
        }
    }

    /// The last gate before a write. It stores the intent, and uses the approval up.
    async fn claim(&self) -> Result<Approved, Halt> {
        if !self.powers.may_write {
            return Err(Halt::Later(
                "the agent runs without --allow-writes, so it has written nothing".to_owned(),
            ));
        }
        let approved =
            self.powers.verifier.verify(self.incident, &self.observer.world.cluster.id, now())?;
        if self.attempt().is_none() {
            self.tell(Progress::Claimed { nonce: self.nonce() }).await.map_err(
                |error| match error {
                    HubError::Replayed => Refusal::Replayed.into(),
                    // Another agent was first, or the hub is away.
                    other => Halt::Later(other.to_string()),
                },
            )?;
            self.has_claimed.store(true, Ordering::Relaxed);
        }
        Ok(approved)
    }

    fn routing(&self, proposal: &Proposal) -> Result<Routing, Halt> {
        let Observer { world, options, elsewhere, .. } = self.observer;
        let item = world
            .get(&proposal.plan.target)
            .ok_or(Halt::Later("the object is out of sight".to_owned()))?;
        Ok(decide(world.holder(item), world, &options.repositories, elsewhere))
    }

    async fn in_place(&self, proposal: &Proposal) -> Result<(), Halt> {
        let observer = self.observer;
        let plan = &proposal.plan;
        let live = observer.read_target(plan).await?;
        if self.attempt().is_some() && holds(plan, &live) {
            // Once the approval has expired, a second plan deletes what is left.
            if let Ok(approved) = self.claim().await {
                self.delete_stuck_pods(&approved).await?;
            }
            return self
                .record(Progress::Applied {
                    nonce: self.nonce(),
                    version: version_of(&live),
                    was_rehearsed: false,
                })
                .await;
        }
        if let Some(why) = staleness(plan, &live) {
            return Err(match has_old_values(plan, &live) {
                true => Halt::Outdated(why.to_owned(), version_of(&live)),
                false => Halt::Refused(why.to_owned()),
            });
        }
        if is_untouched(plan, &live) {
            self.suspect_a_write(false);
        }
        let routing = self.routing(proposal)?;
        if !routing.route.writes_in_place() && plan.action != REPLACE_POD {
            return Err(Halt::Refused(format!(
                "it may no longer be changed in place: {}",
                routing.reasons.join(" ").trim_end_matches('.')
            )));
        }
        let approved = self.claim().await?;
        let rehearsal = observer.rehearse(plan).await?;
        let was_rehearsed = rehearsal == WriteOutcome::Accepted;
        let outcome = if was_rehearsed { observer.apply(&approved).await? } else { rehearsal };
        if !matches!(outcome, WriteOutcome::Rejected(_)) {
            self.suspect_a_write(true);
        }
        let live = match observer.read_target(plan).await {
            // The write is certain, and validation will learn the object's version.
            Err(_) if outcome == WriteOutcome::Accepted => Value::NULL,
            read => read?,
        };
        // Another agent with the same claim may have written just before this one.
        if !holds(plan, &live) {
            settled(outcome)?;
        }
        self.delete_stuck_pods(&approved).await?;
        self.record(Progress::Applied {
            nonce: self.nonce(),
            version: version_of(&live),
            was_rehearsed,
        })
        .await
    }

    async fn delete_stuck_pods(&self, approved: &Approved) -> Result<(), Halt> {
        match self.observer.delete_stuck_pods(approved).await {
            // The change has been made, and must be recorded whether or not this is allowed.
            Ok(()) | Err(ClusterError::Refused { code: 403, .. }) => Ok(()),
            Err(error) => Err(Halt::Later(error.to_string())),
        }
    }

    /// Reads how an undo that waits, or a pull request that is open, now stands. Returns whether
    /// the undo no longer fits.
    pub(crate) async fn look_in(&self, may_poll: bool) -> bool {
        if may_poll && self.incident.awaits_merge() {
            let _ = self.follow_merge().await;
        }
        let undo =
            self.incident.recommendation.plan.as_ref().filter(|_| self.incident.awaits_undo());
        // After a pull request the file is the authority, and the object may lag behind it.
        let Some(undo) = undo.filter(|it| {
            it.route.writes_in_place()
                && (self.incident.stage == Stage::Approve || self.attempt().is_none())
        }) else {
            return false;
        };
        let live = self.observer.read_target(&undo.plan).await;
        live.is_ok_and(|live| !has_old_values(&undo.plan, &live))
            && self.tell(Progress::Overtaken { plan: undo.digest.clone() }).await.is_ok()
    }

    async fn follow_merge(&self) -> Option<()> {
        let attempt = self.incident.application.as_ref()?;
        let forge = self.forge_of(self.incident.landed()?.source.as_ref()?).ok()?;
        let (pull_request, _) = forge.pull(attempt.pull_request.as_ref()?.number).await.ok()?;
        let is_news = pull_request.state != PullState::Open;
        self.tell(is_news.then(|| Progress::Pulled { nonce: attempt.nonce.clone(), pull_request })?)
            .await
            .ok()
    }

    fn forge_of(&self, edit: &SourceEdit) -> Result<Forge, Halt> {
        let configured =
            self.observer.options.repositories.iter().find(|it| it.is_at(&edit.repository));
        let gone = || Halt::Refused("its repository is no longer in argus.yaml".to_owned());
        Ok(Forge::new(configured.ok_or_else(gone)?)?)
    }

    async fn by_pull_request(&self, proposal: &Proposal) -> Result<(), Halt> {
        let edit =
            proposal.source.as_ref().ok_or(Halt::Refused("the plan names no file".to_owned()))?;
        let forge = self.forge_of(edit)?;
        let known = self.attempt().and_then(|attempt| attempt.pull_request.as_ref());
        let branch = format!("argus/{}", proposal.digest);
        let number = match known {
            Some(pull) => Some(pull.number),
            None if self.attempt().is_some() => forge.find_pull(&edit.branch, &branch).await?,
            None => None,
        };
        let number = match number {
            Some(number) => number,
            None => {
                let live = self.observer.read_target(&proposal.plan).await?;
                // An undo follows a merge, after which the file is the authority.
                if let Some(why) = staleness(&proposal.plan, &live)
                    .filter(|_| !proposal.route.writes_in_place() && !proposal.is_undo())
                {
                    return Err(Halt::Refused(why.to_owned()));
                }
                let approved = self.claim().await?;
                let wrote = || self.suspect_a_write(true);
                forge.open_pull(&approved, self.incident, &branch, wrote).await?
            }
        };
        // The pull request exists, so a fault from here on is a reason to wait, not to refuse.
        let later = |error: ForgeError| Halt::Later(error.to_string());
        let (mut pull, merge_commit) = forge.pull(number).await.map_err(later)?;
        if let Some((merged, synced)) =
            merge_commit.zip(self.routing(proposal).ok().and_then(|routing| routing.synced(edit)))
            && forge.is_ancestor(&merged, &synced).await.map_err(later)?
        {
            pull.state = PullState::Synced;
        }
        self.record(Progress::Pulled { nonce: self.nonce(), pull_request: pull }).await
    }
}

fn settled(outcome: WriteOutcome) -> Result<(), Halt> {
    match outcome {
        WriteOutcome::Accepted => Ok(()),
        WriteOutcome::Rejected(why) => Err(Halt::Refused(why)),
        _ => Err(Halt::Later(
            "the API server gave no clear answer, so the object will be read before another try"
                .to_owned(),
        )),
    }
}
