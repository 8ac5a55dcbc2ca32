use argus_core::Timestamp;
use argus_core::{Call, CallKind, Category, Finding, Probe, Rule, Severity, Signal, Sink};
use argus_core::{Status, Step};
use rustc_hash::FxHashMap;

use crate::Settings;
use crate::heuristics::{deed, fresh};

pub(super) static RULE: Rule = Rule::new(
    "repeated_effect",
    Category::Loop,
    "Work before `interrupt()` is done again on resume",
    "A node that paused starts again from its first line. Fires when it sends, charges or creates \
     something before the pause, or when it asks a model again and keeps a reply other than the \
     one that the person saw. Reading, setting a value, a call with an idempotency key and a \
     `@task` are fine.\n\n\
     Move the work after `interrupt()`, or into a node or a `@task` of its own.",
);

pub(super) fn start(_: Settings) -> Box<dyn Probe> {
    Box::new(RepeatedEffects::default())
}

#[derive(Default)]
struct RepeatedEffects {
    /// By node: its attempts that have paused, which are several if it was sent several tasks.
    paused: FxHashMap<String, Vec<Attempt>>,
}

struct Attempt {
    index: u32,
    round: u32,
    calls: Vec<Call>,
    input: u64,
    /// The alarm that its source alone supports.
    foreseen: Option<Finding>,
}

fn foreseen(step: &Step) -> Option<Finding> {
    let is_harmless_tool =
        |name: &str| step.calls.iter().any(|call| call.name == name && !deed::has_added(call));
    let action = step.code().actions.iter().find(|action| {
        action.is_before_pause && deed::adds_up(action) && !is_harmless_tool(&action.name)
    })?;
    let message = format!(
        "`{}` calls `{}` before `interrupt()`, so each resume does that again.",
        step.node, action.name
    );
    Some(RULE.finding(Severity::Critical, message).at(step))
}

fn repeated(before: &Attempt, step: &Step) -> Option<Finding> {
    let pairs = || before.calls.iter().zip(&step.calls).filter(|(a, b)| a.name == b.name);
    let mut added = before.calls.iter().filter(|call| deed::has_added(call)).filter_map(|first| {
        let is_same = |it: &&Call| it.name == first.name && it.arguments == first.arguments;
        Some((first, step.calls.iter().find(is_same).filter(|it| deed::has_added(it))?))
    });
    if let Some((first, again)) = added.next() {
        let message = format!(
            "`{}` called `{}` with {} before it paused, and again when it was resumed.",
            step.node,
            again.name,
            again.arguments.brief()
        );
        let finding = RULE.finding(Severity::Critical, message).at(step);
        return (!deed::was_recognised(first, again))
            .then(|| finding.with_evidence("tool", &*again.name));
    }
    // Parallel workers have other inputs, and so other replies.
    if before.input != step.input.digest() {
        return None;
    }
    let is_kept = |reply: &str| reply.contains(' ') && fresh::says(step, |it| it.contains(reply));
    let changed = pairs().find(|(first, again)| {
        again.kind == CallKind::Model
            && first.error.is_none()
            && first.result != again.result
            && again.result.as_str().map(str::trim).is_some_and(is_kept)
    });
    let Some((first, again)) = changed else { return before.foreseen.clone() };
    let message = format!(
        "`{}` paused with the reply {}. On resume it asked the model again, and kept {}.",
        step.node,
        first.result.brief(),
        again.result.brief()
    );
    Some(RULE.finding(Severity::Warning, message).at(step))
}

impl RepeatedEffects {
    fn step(&mut self, step: &Step, sink: &mut dyn Sink) {
        if let Some(attempts) = self.paused.get_mut(&step.node) {
            let input = step.input.digest();
            let earlier = || attempts.iter().enumerate().filter(|(_, it)| it.round < step.round);
            let own = earlier().find(|(_, it)| it.input == input).or_else(|| earlier().next());
            if let Some(before) = own.map(|(at, _)| at).map(|at| attempts.remove(at))
                && let Some(mut finding) = repeated(&before, step)
            {
                finding.step = Some(before.index);
                sink.raise(finding);
            }
        }
        if step.status == Status::Interrupted {
            self.paused.entry(step.node.clone()).or_default().push(Attempt {
                index: step.index,
                round: step.round,
                calls: step.calls.clone(),
                input: step.input.digest(),
                foreseen: foreseen(step),
            });
        }
    }
}

impl Probe for RepeatedEffects {
    fn observe(&mut self, _now: Timestamp, signal: Signal<'_>, sink: &mut dyn Sink) {
        match signal {
            Signal::Step(step) => self.step(step, sink),
            // The resume may be a run of its own, which cannot know what came before it.
            Signal::End(ending) if ending.status == Status::Interrupted => {
                let mut waiting: Vec<_> = self.paused.drain().flat_map(|(_, all)| all).collect();
                waiting.sort_by_key(|attempt| attempt.index);
                waiting.into_iter().filter_map(|it| it.foreseen).for_each(|it| sink.raise(it));
            }
            _ => {}
        }
    }
}
