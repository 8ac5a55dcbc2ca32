use argus_core::{Category, Finding, Kind, Probe, Rule, Severity, Signal, Sink, Status, Step};
use argus_core::{Timestamp, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::Settings;
use crate::heuristics::names::SCREENING;

pub(super) static RULE: Rule = Rule::new(
    "lost_items",
    Category::Contract,
    "A node replaces a list that nobody has read, where it should add to it",
    "Fires when one node fills a list, no node or router reads it, and another node on the same \
     fixed path replaces it with different items.\n\n\
     Give the field a reducer, such as `Annotated[list, operator.add]`.",
);

pub(super) fn start(_: Settings) -> Box<dyn Probe> {
    Box::new(LostItems::default())
}

#[derive(Default)]
struct LostItems {
    /// By field: the node that wrote it, and the list that nothing has read since.
    unread: FxHashMap<String, (String, Value)>,
}

impl LostItems {
    fn step(&mut self, step: &Step, sink: &mut dyn Sink) {
        self.unread.retain(|field, _| !step.code().may_read(field));
        for (field, after) in step.update.entries() {
            if after.kind() != Kind::List || step.declared(field).is_none_or(|f| f.has_reducer) {
                continue;
            }
            if let Some((writer, before)) = self.unread.remove(field)
                && let Some(finding) = check(step, field, &writer, &before, after)
            {
                sink.raise(finding);
            }
            if !after.is_empty() {
                self.unread.insert(field.to_owned(), (step.node.clone(), after.clone()));
            }
        }
        if let Some(router) = step.router() {
            self.unread.retain(|field, _| !router.may_read(field));
        }
    }
}

fn check(step: &Step, field: &str, writer: &str, before: &Value, after: &Value) -> Option<Finding> {
    let is_fallback = step.contract.as_ref()?.node().is_conditional;
    let were_defaults = SCREENING.has(writer.rsplit('_').next()?);
    if is_fallback || were_defaults || after.is_empty() || writer == step.node {
        return None;
    }
    let kept: FxHashSet<u64> = after.items().map(Value::digest).collect();
    let is_lost =
        step.input.get(field)? == before && !before.items().any(|i| kept.contains(&i.digest()));
    is_lost.then(|| {
        let message = format!(
            "`{}` replaced `{field}` before anything read what `{writer}` had put there: {}. \
             The field has no reducer.",
            step.node,
            before.brief()
        );
        RULE.finding(Severity::Warning, message).at(step).on_field(field)
    })
}

impl Probe for LostItems {
    fn observe(&mut self, _now: Timestamp, signal: Signal<'_>, sink: &mut dyn Sink) {
        if let Signal::Step(step) = signal
            && step.status == Status::Completed
            && !step.is_subgraph()
        {
            self.step(step, sink);
        }
    }
}
