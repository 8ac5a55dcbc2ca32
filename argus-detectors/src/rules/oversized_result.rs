use argus_core::{Call, Category, Finding, Rule, Severity, Value};

use crate::conversation::{Check, Log, Report};
use crate::heuristics::failure;

pub(super) static RULE: Rule = Rule::new(
    "oversized_result",
    Category::Contract,
    "A tool's result is so large that a later model call overflows",
    "Fires when a provider refuses a request as too long, and one tool's result is the greater \
     part of the conversation. It is only a note if the same agent's next call succeeds, as it \
     does after the history is shortened.\n\n\
     Have the tool return a page or a summary, and cap the size of its result.",
);

#[derive(Default)]
pub(super) struct OversizedResult {
    standing: Option<Finding>,
}

fn size(value: &Value) -> usize {
    value.as_str().map_or(8, str::len) + value.children().map(size).sum::<usize>()
}

impl Check for OversizedResult {
    fn on_model_call(&mut self, log: &Log, call: &Call, report: &mut Report<'_>) {
        let Some(error) = &call.error else {
            return self.standing.take().into_iter().for_each(|finding| report.clear(&finding));
        };
        if self.standing.is_some() || !failure::is_overflow(error) {
            return;
        }
        let sizes = log.uses.iter().map(|used| (size(&used.call.result), used));
        let Some((largest, used)) = sizes.clone().max_by_key(|(size, _)| *size) else { return };
        let prompts: usize = log.messages.iter().map(|message| message.text().len()).sum();
        // Code that calls a tool by hand puts the result in a prompt itself.
        let quoted = if used.call.id.is_none() { largest } else { 0 };
        let is_in_prompt = prompts >= quoted / 2;
        let all = prompts.saturating_sub(quoted) + sizes.map(|(size, _)| size).sum::<usize>();
        if is_in_prompt && 2 * largest > all {
            let message = format!(
                "The tool `{}` returned {} kB, which was too much for the model's next call.",
                used.call.name,
                largest.div_ceil(1000)
            );
            let finding = used.place(RULE.finding(Severity::Critical, message));
            let finding =
                finding.with_evidence(Finding::CONSUMER_STEP, call.step.unwrap_or_default());
            report.raise(finding.clone());
            self.standing = Some(finding);
        }
    }
}
