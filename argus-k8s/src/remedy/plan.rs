//! From an action of the menu to the exact changes that carry it out.

use argus_core::{Basis, Change, Plan, Reversibility, Risk, Subject, Value, excerpt};

use crate::ClusterError::{self, NoPlan};
use crate::action::{Action, is_editable};
use crate::cache::{Item, World, version_of};
use crate::diagnosis::Revisions;
use crate::heuristics::Fields;
use crate::heuristics::path::{self, short};

pub(super) const REPLACE_POD: &str = "replace_pod";

impl Action {
    /// The plan for `holder` as it is now, and a sentence that says what it does.
    pub(crate) fn plan(
        &self,
        holder: &Subject,
        world: &World,
    ) -> Result<(Plan, String), ClusterError> {
        let target = match self {
            Action::ReplacePod(name) => world
                .find(holder.namespace.as_deref(), "Pod", name)
                .filter(|pod| pod.owner.is_some()),
            _ => world.get(holder).filter(|_| is_editable(&holder.kind)),
        };
        let target = target.ok_or(NoPlan("this object cannot be changed once it is made"))?;
        let body = target.body();
        if body.is_true("spec.paused") {
            return Err(NoPlan("the rollout is paused, so a change would do nothing"));
        }
        let (name, mut changes, summary) = self.changes(target, &body, world)?;
        for change in &mut changes {
            // A pod has defaults that its template lacks.
            match path::resolve(&body, &change.field) {
                Some((_, now)) if *now == change.old || now.is_null() => change.old = now.clone(),
                _ => return Err(NoPlan("the object has changed since its pods were made")),
            }
        }
        changes.retain(|change| change.old != change.new);
        let summary = summary
            .or(describe(&changes))
            .filter(|_| !changes.is_empty())
            .ok_or(NoPlan("there is nothing to change"))?;
        let mut basis = Basis::default();
        basis.cluster_id = world.cluster.id.clone();
        basis.uid = target.uid.clone();
        basis.version = version_of(&body);
        basis.path = world.path_of(&target.subject).ok_or(NoPlan("its kind is out of sight"))?;
        let mut plan = Plan::new(name, target.subject.clone(), basis, changes, self.risk(&body));
        if matches!(self, Action::Restart | Action::ReplacePod(_)) {
            plan.reversibility = Reversibility::Irreversible;
        }
        Ok((plan, summary))
    }

    fn changes(
        &self,
        target: &Item,
        body: &Value,
        world: &World,
    ) -> Result<(&'static str, Vec<Change>, Option<String>), ClusterError> {
        let set = |field: &str, new: Value| {
            vec![Change { field: field.to_owned(), old: path::get(body, field).clone(), new }]
        };
        Ok(match self {
            Action::SetImage(change) => ("set_image", vec![change.clone()], None),
            Action::SetResources(changes) => ("set_resources", changes.clone(), None),
            Action::CorrectProbe(change) => ("correct_probe", vec![change.clone()], None),
            Action::CorrectPort(change) => ("correct_port", vec![change.clone()], None),
            Action::CorrectName(change) => ("correct_name", vec![change.clone()], None),
            Action::GiveTime(change) => ("give_time", vec![change.clone()], None),
            Action::CorrectKey(change) => ("correct_key", vec![change.clone()], None),
            Action::CorrectSelector(changes) => ("correct_selector", changes.clone(), None),
            Action::CorrectTargetPort(change) => {
                ("correct_target_port", vec![change.clone()], None)
            }
            Action::RollBack => {
                let (number, changes) = Revisions::of(target, world)
                    .way_back()
                    .ok_or(NoPlan("there is no earlier revision"))?;
                ("roll_back", changes, Some(format!("Roll back to revision {number}.")))
            }
            Action::Scale(replicas) => {
                let mut scalers =
                    world.all(target.subject.namespace.as_deref(), "HorizontalPodAutoscaler");
                if body.at("spec.replicas").is_null()
                    // An autoscaler leaves a workload at zero alone.
                    || body.int("spec.replicas") > 0 && scalers
                        .any(|s| s.body().text("spec.scaleTargetRef.name") == target.subject.name)
                {
                    return Err(NoPlan("something else decides how many pods it has"));
                }
                ("scale", set("spec.replicas", (*replicas).into()), None)
            }
            Action::Restart if body.at("spec.template").is_null() => {
                return Err(NoPlan("it has no pods to restart"));
            }
            // Any new value starts a rollout. The time would change the plan's digest each second.
            Action::Restart => {
                let field = r#"spec.template.metadata.annotations["argus/restarted-from"]"#;
                (
                    "restart",
                    set(field, version_of(body).into()),
                    Some("Restart its pods, by a rollout.".to_owned()),
                )
            }
            Action::ReplacePod(name) => (
                REPLACE_POD,
                set("metadata.uid", Value::NULL),
                Some(format!("Delete the pod {name}, so that it is made again.")),
            ),
        })
    }

    fn risk(&self, body: &Value) -> Risk {
        let serves = body.int("status.readyReplicas") + body.int("status.numberReady") > 0;
        match self {
            Action::ReplacePod(_) => Risk::Medium,
            _ if serves
                && (body.text("spec.strategy.type") == "Recreate"
                    || body.text("kind") == "StatefulSet") =>
            {
                Risk::High
            }
            // These send traffic somewhere new, or take capacity away.
            Action::CorrectSelector(_)
            | Action::CorrectTargetPort(_)
            | Action::CorrectPort(_)
            | Action::CorrectName(_)
            | Action::Scale(_) => Risk::Medium,
            _ if serves => Risk::Medium,
            _ => Risk::Low,
        }
    }
}

fn describe(changes: &[Change]) -> Option<String> {
    let one = |Change { field, old, new }: &Change| match (old.is_null(), new.is_null()) {
        (_, true) => format!("Remove `{}`.", short(field)),
        (true, _) => format!("Set `{}` to {new}.", short(field)),
        _ => format!("Set `{}` from {old} to {new}.", short(field)),
    };
    Some(excerpt(&changes.iter().map(one).collect::<Vec<_>>().join(" "), 400))
}
