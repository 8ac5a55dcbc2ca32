use argus_core::{Category, Probe, Rule, Severity};

use crate::Settings;

pub(super) static RULE: Rule = Rule::new(
    "swallowed_interrupt",
    Category::Contract,
    "A broad `except` catches `interrupt()`, so the run never pauses",
    "`interrupt()` pauses a graph by raising an exception. Fires when a node or a tool catches \
     that exception and carries on, so that nobody is asked. A handler that raises it again, or \
     that names `GraphInterrupt`, is fine.\n\n\
     Move `interrupt()` out of the `try` block, or add `except GraphBubbleUp: raise` first.",
);

pub(super) fn start(settings: Settings) -> Box<dyn Probe> {
    super::each_step(settings, |step, _, sink| {
        if let Some(caught) = step.observed.caught.iter().find(|it| it.is_pause && !it.is_expected)
        {
            let message = format!(
                "`{}` caught the exception by which `interrupt()` pauses the run, so nobody was asked.",
                step.node
            );
            sink.raise(super::about(caught, RULE.finding(Severity::Critical, message).at(step)));
        }
    })
}
