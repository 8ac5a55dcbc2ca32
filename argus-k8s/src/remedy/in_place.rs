//! The only code that writes to a cluster.

use std::time::Duration;

use argus_core::{Plan, Remediation, Subject, Value, WriteOutcome};
use argus_incident::Approved;
use serde_json::json;

use super::plan::REPLACE_POD;
use crate::action::is_editable;
use crate::cache::version_of;
use crate::heuristics::{Fields, is_equivalent, path};
use crate::{Action, ClusterError, Observer};

impl Remediation for Observer {
    type Action = Action;
    type Approved = Approved;
    type Error = ClusterError;

    fn menu(&self, subject: &Subject) -> Vec<Action> {
        self.menus.get(subject).cloned().unwrap_or_default()
    }

    fn plan(&self, subject: &Subject, action: &Action) -> Result<Plan, ClusterError> {
        action.plan(subject, &self.world).map(|(plan, _)| plan)
    }

    async fn rehearse(&self, plan: &Plan) -> Result<WriteOutcome, ClusterError> {
        self.write(plan, true).await
    }

    async fn apply(&self, approved: &Approved) -> Result<WriteOutcome, ClusterError> {
        match approved.proposal().route.writes_in_place() {
            true => self.write(approved.as_ref(), false).await,
            false => {
                Ok(WriteOutcome::Rejected("the approval is for a pull request only".to_owned()))
            }
        }
    }

    async fn verify(&self, plan: &Plan) -> Result<bool, ClusterError> {
        Ok(holds(plan, &self.read_target(plan).await?))
    }
}

/// Whether `live`, which is null if it is gone, is as `plan` leaves it.
pub(super) fn holds(plan: &Plan, live: &Value) -> bool {
    let is_the_same_object = live.text("metadata.uid") == plan.basis.uid;
    match &*plan.action {
        REPLACE_POD => {
            !is_the_same_object || live.at("metadata").get("deletionTimestamp").is_some()
        }
        _ => {
            is_the_same_object
                && plan.changes.iter().all(|change| {
                    is_equivalent(&change.field, path::get(live, &change.field), &change.new)
                })
        }
    }
}

pub(super) fn has_old_values(plan: &Plan, live: &Value) -> bool {
    live.text("metadata.uid") == plan.basis.uid
        && plan
            .changes
            .iter()
            .all(|change| is_equivalent(&change.field, path::get(live, &change.field), &change.old))
}

/// Whether `live` proves that `plan` was never carried out. Without a generation, a change that
/// someone has taken back leaves no mark.
pub(super) fn is_untouched(plan: &Plan, live: &Value) -> bool {
    let would_show = plan.action == REPLACE_POD || live.int("metadata.generation") > 0;
    would_show && staleness(plan, live).is_none()
}

/// Why `plan` does not apply to `live`.
pub(super) fn staleness(plan: &Plan, live: &Value) -> Option<&'static str> {
    if live.is_null() {
        Some("the object has been deleted since the plan was made")
    } else if live.text("metadata.uid") != plan.basis.uid {
        Some("the object has been deleted and made again since the plan was made")
    } else if version_of(live) != plan.basis.version || !has_old_values(plan, live) {
        Some("the object has been edited since the plan was made")
    } else if plan.action == REPLACE_POD && live.condition("Ready").is_true("status") {
        Some("the pod has become ready since the plan was made")
    } else {
        None
    }
}

impl Observer {
    /// The plan's object, or null if it is gone. What is read is what the approver was shown.
    pub(super) async fn read_target(&self, plan: &Plan) -> Result<Value, ClusterError> {
        let is_on_the_menu = match &*plan.action {
            REPLACE_POD => plan.target.kind == "Pod",
            _ => {
                is_editable(&plan.target.kind)
                    && plan.changes.iter().all(|change| change.field.starts_with("spec."))
            }
        };
        let is_a_name = |name: &String| {
            !name.starts_with('.')
                && name.chars().all(|c| c.is_ascii_alphanumeric() || "-.".contains(c))
        };
        let is_named = plan.target.namespace.iter().chain([&plan.target.name]).all(is_a_name);
        let is_in_reach = self.world.cluster.namespace.is_none()
            || self.world.cluster.namespace == plan.target.namespace;
        if !(is_on_the_menu && is_named && is_in_reach)
            || self.world.path_of(&plan.target).as_ref() != Some(&plan.basis.path)
        {
            return Err(ClusterError::NoPlan(
                "it is not an action of the menu on the object that it names",
            ));
        }
        match self.connection()?.get(&plan.basis.path).await {
            Err(ClusterError::Refused { code: 404, .. }) => Ok(Value::NULL),
            read => read,
        }
    }

    /// Deletes the pods that a StatefulSet would wait on for ever, once `plan` has changed it.
    pub(super) async fn delete_stuck_pods(&self, approved: &Approved) -> Result<(), ClusterError> {
        let proposal = approved.proposal();
        let cluster = self.connection()?;
        if !proposal.deletes_stuck_pods {
            return Ok(());
        }
        let mut set = self.read_target(&proposal.plan).await?;
        if set.int("status.observedGeneration") < set.int("metadata.generation") {
            tokio::time::sleep(Duration::from_secs(2)).await;
            set = self.read_target(&proposal.plan).await?;
        }
        if set.int("status.observedGeneration") < set.int("metadata.generation") {
            return Err(ClusterError::Unreachable(
                "its controller has not seen the change yet".to_owned(),
            ));
        }
        for item in self
            .world
            .owned_by(&proposal.plan.target, "Pod")
            .filter(|_| holds(&proposal.plan, &set))
        {
            let Some(path) = self.world.path_of(&item.subject) else { continue };
            let pod = match cluster.get(&path).await {
                Err(ClusterError::Refused { code: 404, .. }) => continue,
                read => read?,
            };
            let is_current =
                pod.label("controller-revision-hash") == Some(set.text("status.updateRevision"));
            if !is_current
                && !pod.condition("Ready").is_true("status")
                && pod.text("metadata.uid") == item.uid
            {
                let options = json!({"preconditions": {"uid": item.uid, "resourceVersion": pod.text("metadata.resourceVersion")}});
                let request =
                    http::Request::delete(path).header("content-type", "application/json");
                cluster.send(request, options.to_string().into_bytes()).await?;
            }
        }
        Ok(())
    }

    /// Status updates move `resourceVersion` all the time. So the object is checked as it is now,
    /// and the write is made to fail if it has moved since that check.
    async fn write(&self, plan: &Plan, is_rehearsal: bool) -> Result<WriteOutcome, ClusterError> {
        let live = self.read_target(plan).await?;
        if let Some(why) = staleness(plan, &live) {
            return Ok(WriteOutcome::Rejected(why.to_owned()));
        }
        let path = &plan.basis.path;
        let version = live.text("metadata.resourceVersion");
        let (request, body) = if plan.action == REPLACE_POD {
            let dry_run: &[&str] = if is_rehearsal { &["All"] } else { &[] };
            let options = json!({"dryRun": dry_run, "preconditions": {"uid": plan.basis.uid, "resourceVersion": version}});
            (http::Request::delete(path).header("content-type", "application/json"), options)
        } else {
            let precondition =
                json!({"op": "replace", "path": "/metadata/resourceVersion", "value": version});
            let operations = [Some(precondition)]
                .into_iter()
                .chain(plan.changes.iter().map(|change| path::operation(&live, change)));
            let patch = operations
                .collect::<Option<_>>()
                .ok_or(ClusterError::NoPlan("a field of the plan is not in the object"))?;
            let url = format!(
                "{path}?fieldManager=argus{}",
                if is_rehearsal { "&dryRun=All" } else { "" }
            );
            (http::Request::patch(url).header("content-type", "application/json-patch+json"), patch)
        };
        Ok(match self.connection()?.send(request, body.to_string().into_bytes()).await {
            Ok(_) => WriteOutcome::Accepted,
            Err(ClusterError::Refused { code: 408 | 409 | 429, .. }) => WriteOutcome::Unknown,
            Err(ClusterError::Refused { code, message }) if code < 500 || is_rehearsal => {
                let what = if is_rehearsal { "rehearsal" } else { "change" };
                WriteOutcome::Rejected(format!(
                    "the API server rejected the {what}: {}",
                    self.redactor.text(&message)
                ))
            }
            Err(_) => WriteOutcome::Unknown,
        })
    }
}
