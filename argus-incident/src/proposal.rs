//! Where a fix belongs, and the exact fix.

use argus_core::{Change, Plan, Reversibility, Value, excerpt};
use serde::{Deserialize, Serialize};

use crate::hashed::plan_digest;

/// Where a fix belongs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Route {
    /// In the repository, because a reconciler would revert anything else.
    PullRequest,
    /// On the live object.
    InPlace,
    /// On the live object now, and in the repository so that it lasts.
    Both,
    /// With a person.
    #[default]
    Guidance,
    /// A value from a later release, along which nothing is written.
    #[serde(other)]
    Unknown,
}

impl Route {
    /// Whether it writes to the cluster.
    pub fn writes_in_place(self) -> bool {
        matches!(self, Route::InPlace | Route::Both)
    }
}

/// The third stage's result.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
#[non_exhaustive]
pub struct Recommendation {
    /// Where the fix belongs.
    pub route: Route,
    /// The facts that decided the route.
    pub reasons: Vec<String>,
    /// What a person would do, in sentences.
    pub guidance: Vec<String>,
    /// The commands that a person would run.
    pub commands: Vec<String>,
    /// The fix that is proposed.
    pub plan: Option<Proposal>,
    /// Fixes that the route allows and the evidence does not single out. A model may choose one.
    pub menu: Vec<Proposal>,
}

/// A change to one file of a repository.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
#[non_exhaustive]
pub struct SourceEdit {
    /// The repository's URL.
    pub repository: String,
    /// The branch to merge into.
    pub branch: String,
    /// The file.
    pub path: String,
    /// The position of the document in the file.
    pub document: usize,
    /// The values to replace in that document.
    pub changes: Vec<Change>,
    /// The lines that change, as a unified diff.
    pub diff: String,
    /// Every Kustomize folder that includes the file.
    pub overlays: Vec<String>,
}

/// A plan and its route: what a person approves.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Proposal {
    /// A hash of everything else here.
    pub digest: String,
    /// What it does, in a sentence.
    pub summary: String,
    /// How it is delivered.
    pub route: Route,
    /// The change to the object.
    #[serde(flatten)]
    pub plan: Plan,
    /// The change to the repository, for a pull request.
    pub source: Option<SourceEdit>,
    /// Whether the pods that a StatefulSet would wait on for ever are deleted after the change.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub deletes_stuck_pods: bool,
}

impl Proposal {
    /// Seals a plan under its digest.
    pub fn new(summary: String, route: Route, plan: Plan, source: Option<SourceEdit>) -> Self {
        Self { digest: String::new(), summary, route, plan, source, deletes_stuck_pods: false }
            .sealed()
    }

    /// The same, with [`Proposal::deletes_stuck_pods`], which its summary then says.
    #[must_use]
    pub fn deleting_stuck_pods(mut self) -> Self {
        self.summary += " Then delete its pods that are not ready and have another template.";
        self.deletes_stuck_pods = true;
        self.sealed()
    }

    fn sealed(mut self) -> Self {
        self.digest = plan_digest(&self);
        self
    }

    /// Whether its digest is that of its content.
    pub fn is_intact(&self) -> bool {
        self.digest == plan_digest(self)
    }

    /// Whether it takes an earlier plan back.
    pub fn is_undo(&self) -> bool {
        self.plan.action == "undo"
    }

    /// The change to the object, with `-` before old values and `+` before new ones.
    pub fn diff(&self) -> String {
        // Of two lists, only the items that the other lacks are shown.
        let lines = |sign: char, value: &Value, other: &Value| {
            let own: Vec<_> =
                value.items().filter(|it| other.items().all(|theirs| theirs != *it)).collect();
            let is_reordered = own.is_empty() && value.len() == other.len();
            let are_lists = value.item(0).is_some() && other.item(0).is_some() && !is_reordered;
            let shown: Vec<_> = if are_lists { own } else { vec![value] };
            let line = |it| format!("{sign}   {}\n", serde_json::to_string(it).unwrap_or_default());
            shown.into_iter().filter(|it| !it.is_null()).map(line).collect::<String>()
        };
        let each = |Change { field, old, new }: &Change| {
            format!("  {field}\n{}{}", lines('-', old, new), lines('+', new, old))
        };
        self.plan.changes.iter().map(each).collect()
    }

    /// The plan that takes this one back from the object's `version`.
    pub(crate) fn inverse(&self, version: &str) -> Option<Self> {
        let swap = |change: &mut Change| std::mem::swap(&mut change.old, &mut change.new);
        let mut plan = self.plan.clone();
        let mut source = self.source.clone();
        plan.changes.iter_mut().for_each(swap);
        plan.action = "undo".to_owned();
        plan.basis.version = version.to_owned();
        // It puts back values that are known to have failed, in place of ones that may work.
        plan.risk = argus_core::Risk::High;
        if let Some(source) = &mut source {
            source.changes.iter_mut().for_each(swap);
            let flip = |line: &str| match line.split_at_checked(1) {
                Some(("-", rest)) => format!("+{rest}\n"),
                Some(("+", rest)) => format!("-{rest}\n"),
                _ => format!("{line}\n"),
            };
            source.diff = source.diff.lines().map(flip).collect();
        }
        let each = |Change { field, new, .. }: &Change| {
            let field = field.rsplit("template.spec.").next().unwrap_or(field);
            match new.children().next() {
                _ if new.is_null() => format!("remove `{field}` again"),
                None => format!("set `{field}` back to {new}"),
                Some(_) => format!("put `{field}` back"),
            }
        };
        let changes: Vec<_> = plan.changes.iter().map(each).collect();
        let summary = format!("Undo the last change: {}.", excerpt(&changes.join(", "), 360));
        (plan.reversibility == Reversibility::Reversible)
            .then(|| Self::new(summary, self.route, plan, source))
    }
}
