//! Shows a finished run to detectors.

use crate::{Detector, Ending, Finding, FindingLog, Probes, Run, Signal, Step, Subject};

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
    let now = run.steps.last().map_or(run.summary.started_at, |last| last.started_at);
    for message in run.messages.iter().skip(player.messages_shown) {
        player.probes.observe(now, Signal::Message(message), &mut player.log);
    }
    player.probes.observe(now, Signal::End(&ending), &mut player.log);
    player.log.into_findings()
}

struct Player<'a> {
    run: &'a Run,
    probes: Probes,
    log: FindingLog,
    messages_shown: usize,
}

impl Player<'_> {
    fn end(&mut self, step: &Step) {
        for call in &step.calls {
            self.show_messages(step, |message| Some(message.index) <= call.reply);
            self.probes.observe(step.started_at, Signal::Call(call), &mut self.log);
        }
        self.show_messages(step, |message| message.step.is_some_and(|own| own <= step.index));
        self.probes.observe(step.started_at, Signal::Step(step), &mut self.log);
    }

    fn show_messages(&mut self, step: &Step, is_due: impl Fn(&crate::Message) -> bool) {
        while let Some(message) = self.run.messages.get(self.messages_shown).filter(|it| is_due(it))
        {
            self.probes.observe(step.started_at, Signal::Message(message), &mut self.log);
            self.messages_shown += 1;
        }
    }
}
