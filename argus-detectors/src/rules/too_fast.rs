use argus_core::{Category, Probe, Role, Rule, Severity};

use crate::Settings;
use crate::heuristics::fresh;

pub(super) static RULE: Rule = Rule::new(
    "too_fast",
    Category::Latency,
    "A node that calls a model ends sooner than `min_expected_ms`",
    "A reply that quick may come from a stale cache or a stub. Off until `min_expected_ms` is \
     set. It applies to nodes that call a LangChain model or return an assistant's message.",
);

pub(super) fn start(settings: Settings) -> Box<dyn Probe> {
    super::each_step(settings, |step, settings, sink| {
        let Some(least) = settings.min_expected_ms.filter(|least| step.duration_ms < *least) else {
            return;
        };
        let has_reply = fresh::last_reply(step).is_some()
            || step.said.iter().any(|message| message.role == Role::Assistant);
        if has_reply && !step.has_children {
            let message = format!(
                "`{}` had a model's reply in {:.1} ms, and at least {least} ms was expected.",
                step.node, step.duration_ms
            );
            sink.raise(RULE.finding(Severity::Warning, message).at(step));
        }
    })
}
