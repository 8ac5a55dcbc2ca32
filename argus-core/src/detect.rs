//! Shows a finished run to detectors.

use std::borrow::Cow;
use std::collections::BTreeSet;

use crate::{
    Call, Detector, Ending, Finding, FindingLog, Kind, Message, Probes, Role, Run, Signal, Step,
    Subject, Value,
};

/// What `detectors` find in `run`, which is shown to them in the order in which it happened.
///
/// A stored run is redacted and cut, and lacks vitals and what was read from a graph's source. So
/// this may find less than was found while the run was watched.
pub fn detect<'a, D: Detector + ?Sized + 'a>(
    detectors: impl IntoIterator<Item = &'a D>,
    run: &Run,
) -> Vec<Finding> {
    let mut player = Player {
        run,
        probes: Probes::start(detectors, &Subject::graph(&*run.summary.graph)),
        log: FindingLog::default(),
        messages_shown: 0,
    };
    let mut open: Vec<&Step> = Vec::new();
    for step in &run.steps {
        while let Some(ended) = open.pop_if(|outer| !step.ancestors.contains(&outer.index)) {
            player.end(ended);
        }
        player.probes.observe(step.started_at, Signal::StepStarted(step), &mut player.log);
        open.push(step);
    }
    open.into_iter().rev().for_each(|step| player.end(step));
    let mut ending = Ending::new(run.summary.status);
    ending.output = run.output.clone();
    ending.error.clone_from(&run.error);
    ending.unanswered = unanswered(run);
    let now = run.steps.last().map_or(run.summary.started_at, |last| last.started_at);
    for message in run.messages.iter().skip(player.messages_shown) {
        player.probes.observe(now, Signal::Message(message), &mut player.log);
    }
    player.probes.observe(now, Signal::End(&ending), &mut player.log);
    player.log.into_findings()
}

/// The calls that a reply of this run asked for, and that have no result.
fn unanswered(run: &Run) -> Vec<Call> {
    let answered: BTreeSet<_> =
        run.calls().filter_map(|call| Some((call.asked_by?, &*call.name))).collect();
    // An approver's edit asks again under the same id, and only the later request is answered.
    let ids: BTreeSet<_> = run.calls().filter_map(|call| call.id.as_deref()).collect();
    let is_answered = |call: &Call| {
        call.asked_by.is_some_and(|by| answered.contains(&(by, &*call.name)))
            || call.id.as_deref().is_some_and(|id| ids.contains(id))
    };
    let replies = run.messages.iter().filter(|message| message.step.is_some());
    replies.flat_map(Message::requested_calls).filter(|call| !is_answered(call)).collect()
}

struct Player<'a> {
    run: &'a Run,
    probes: Probes,
    log: FindingLog,
    messages_shown: usize,
}

impl Player<'_> {
    fn end(&mut self, step: &Step) {
        let first = self.messages_shown;
        for call in &step.calls {
            self.show_messages(step, |message| Some(message.index) <= call.reply);
            let mut call = Cow::Borrowed(call);
            // JSON leaves these out.
            if call.step.is_none() {
                call.to_mut().step = Some(step.index);
                call.to_mut().node = Some(step.node.clone());
            }
            self.probes.observe(step.started_at, Signal::Call(&call), &mut self.log);
        }
        self.show_messages(step, |message| message.step.is_some_and(|own| own <= step.index));
        let step = with_messages(step, &self.run.messages[first..self.messages_shown]);
        self.probes.observe(step.started_at, Signal::Step(&step), &mut self.log);
    }

    fn show_messages(&mut self, step: &Step, is_due: impl Fn(&Message) -> bool) {
        while let Some(message) = self.run.messages.get(self.messages_shown).filter(|it| is_due(it))
        {
            self.probes.observe(step.started_at, Signal::Message(message), &mut self.log);
            self.messages_shown += 1;
        }
    }
}

/// A finished run does not keep which of its messages a step's update holds, so that is read anew.
fn with_messages<'a>(step: &'a Step, messages: &[Message]) -> Cow<'a, Step> {
    let is_message = |value: &&Value| {
        value.get("content").is_some() && value.get("role").or(value.get("type")).is_some()
    };
    let mut fields = Vec::new();
    let mut contents = Vec::new();
    for (field, value) in step.update.entries() {
        if is_message(&value.items().next_back().unwrap_or(value)) {
            fields.push(field.to_owned());
            contents.extend(value.items().chain([value]).filter_map(|it| it.get("content")));
        }
    }
    if fields.is_empty() {
        return Cow::Borrowed(step);
    }
    // A node may keep a model's reply for its own use.
    let is_written = |message: &&Message| {
        message.role != Role::Assistant
            || contents.iter().any(|it| it.kind() != Kind::Text || **it == message.text())
    };
    let own = messages.iter().filter(|message| message.step == Some(step.index));
    let mut step = step.clone();
    step.said = own.filter(is_written).cloned().collect();
    step.message_fields = fields;
    Cow::Owned(step)
}
