//! The third stage: the route, and the plans that it allows.

use argus_core::{Plan, Subject, Value};
use argus_incident::{Proposal, Recommendation, Reconciler, Route};
use argus_watch::{Redactor, Repository};

use super::plan::REPLACE_POD;
use super::route::{Routing, decide};
use crate::cache::{Item, World};
use crate::diagnosis::{Diagnosis, is_held_back};
use crate::heuristics::path;
use crate::repository::Sources;
use crate::{Action, privacy};

pub(crate) struct Adviser<'a> {
    pub(crate) world: &'a World,
    pub(crate) repositories: &'a [Repository],
    pub(crate) elsewhere: &'a [Reconciler],
    pub(crate) redactor: &'a Redactor,
    pub(crate) sources: &'a Sources,
}

impl Adviser<'_> {
    /// `sufferer` is what was diagnosed, and `root` what the incident is about.
    pub(crate) fn recommend(
        &self,
        diagnosis: &Diagnosis,
        sufferer: &Item,
        root: &Subject,
    ) -> Recommendation {
        let holder = diagnosis.target(sufferer, self.world);
        let routing = decide(holder, self.world, self.repositories, self.elsewhere);
        let mut advice = Recommendation::default();
        advice.reasons = routing.reasons.iter().map(|reason| capitalised(reason)).collect();
        advice.guidance.push(diagnosis.advice.clone());
        match diagnosis.fix.as_ref().map(|fix| self.propose(fix, holder, &routing)) {
            Some(Ok((proposal, caveat))) => {
                advice.reasons.extend(caveat);
                if proposal.plan.target.kind == "StatefulSet" && !proposal.route.writes_in_place() {
                    advice.guidance.push("A StatefulSet may keep a pod that is not ready, and a second plan then deletes it.".to_owned());
                }
                advice.route = proposal.route;
                advice.plan = Some(proposal);
            }
            Some(Err(why)) => advice.reasons.extend(why),
            None => advice.reasons.insert(
                0,
                "The evidence does not single out a change that Argus can make.".to_owned(),
            ),
        }
        let others = diagnosis.menu.iter().filter(|action| Some(*action) != diagnosis.fix.as_ref());
        advice.menu = others
            .filter_map(|action| self.propose(action, holder, &routing).ok())
            .map(|(proposal, _)| proposal)
            .collect();
        if let Some((plan, summary)) = diagnosis
            .fix
            .as_ref()
            .and_then(|fix| fix.plan(&holder.subject, self.world).ok())
            .filter(|(plan, _)| self.is_fit_to_show(plan, holder))
        {
            advice.guidance.push(summary);
            if routing.route.writes_in_place() {
                advice.commands.extend(by_hand(&plan, &holder.body()));
            }
        }
        if root.kind != "Cluster" {
            advice
                .commands
                .extend(kubectl(root, &["describe", &root.kind.to_lowercase(), &root.name]));
        }
        let words: Vec<&str> = diagnosis.command.iter().map(String::as_str).collect();
        advice.commands.extend(kubectl(&sufferer.subject, &words).filter(|_| !words.is_empty()));
        advice
    }

    /// The proposal and why its route is narrower than the object's, or why there is none.
    fn propose(
        &self,
        action: &Action,
        holder: &Item,
        routing: &Routing,
    ) -> Result<(Proposal, Option<String>), Option<String>> {
        let (plan, summary) = action
            .plan(&holder.subject, self.world)
            .map_err(|error| Some(capitalised(&format!("{error}."))))?;
        if !self.is_fit_to_show(&plan, holder) {
            return Err(Some(
                "The change would quote a secret, so it is left to a person.".to_owned(),
            ));
        }
        let edit = || {
            let edits = routing.sources.iter().map(|(source, _)| self.sources.edit(source, &plan));
            edits.reduce(|first, next| first.or_else(|why| next.map_err(|_| why)))
        };
        let (route, source, caveat) = match routing.route {
            Route::Guidance => return Err(None),
            // No repository describes a pod, so no reconciler minds.
            _ if plan.action == REPLACE_POD => (Route::InPlace, None, None),
            Route::Both if *action == Action::Restart => (Route::InPlace, None, None),
            route => match edit().transpose() {
                Ok(source) => (route, source, None),
                Err(why) => {
                    let why = Some(format!("No pull request can be made: {why}."));
                    if route != Route::Both || self.sources.is_waiting() {
                        return Err(why);
                    } else {
                        (Route::InPlace, None, why)
                    }
                }
            },
        };
        // A StatefulSet waits for a broken pod to become ready, whatever its template now says.
        let has_new_template =
            plan.changes.iter().any(|change| change.field.starts_with("spec.template"));
        let has_stuck_pods = plan.target.kind == "StatefulSet"
            && has_new_template
            && route.writes_in_place()
            && !is_held_back(&holder.body());
        let proposal = Proposal::new(summary, route, plan, source);
        Ok((if has_stuck_pods { proposal.deleting_stuck_pods() } else { proposal }, caveat))
    }

    /// A plan is stored and shown whole, so it cannot be redacted.
    fn is_fit_to_show(&self, plan: &Plan, holder: &Item) -> bool {
        let shown = privacy::manifest(self.redactor, &holder.body());
        plan.action == REPLACE_POD
            || plan.changes.iter().all(|change| {
                let is_secret_variable =
                    change.field.strip_suffix("].value").is_some_and(privacy::names_a_secret);
                !is_secret_variable
                    && *path::get(&shown, &change.field) == change.old
                    && privacy::manifest(self.redactor, &change.new) == change.new
            })
    }
}

fn capitalised(sentence: &str) -> String {
    let mut letters = sentence.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

fn kubectl(subject: &Subject, words: &[&str]) -> Option<String> {
    let namespace = subject.namespace.iter().flat_map(|namespace| ["-n", namespace]);
    shlex::try_join(["kubectl"].into_iter().chain(namespace).chain(words.iter().copied())).ok()
}

fn by_hand(plan: &Plan, body: &Value) -> Option<String> {
    let Subject { kind, name, .. } = &plan.target;
    if plan.action == REPLACE_POD {
        return kubectl(&plan.target, &["delete", "pod", name]);
    }
    let patch: Option<serde_json::Value> =
        plan.changes.iter().map(|change| path::operation(body, change)).collect();
    kubectl(
        &plan.target,
        &["patch", &kind.to_lowercase(), name, "--type", "json", "-p", &patch?.to_string()],
    )
}
