//! Checks a guess about a step against the state that the graph had afterwards.

use argus_core::{Finding, Probe, Signal, Sink, Status, Step, Timestamp, Value};

/// A finding that holds only if the field turns out a certain way.
pub(crate) struct Guess {
    pub(crate) finding: Finding,
    pub(crate) field: String,
    pub(crate) expected: Value,
}

/// Adds guesses about a completed step to the list.
pub(crate) type MakeGuesses = fn(&Step, &mut Vec<Guess>);
/// Whether the guess was right, given the field's next value, if it has one.
pub(crate) type Confirm = fn(&Guess, Option<&Value>) -> bool;

/// The probe of a rule that has to see the next state.
pub(crate) fn confirming(guess: MakeGuesses, confirm: Confirm) -> Box<dyn Probe> {
    Box::new(Confirming { guess, confirm, open: Vec::new() })
}

struct Confirming {
    guess: MakeGuesses,
    confirm: Confirm,
    /// Each with the round and the parent of the step that it is about.
    open: Vec<(Guess, u32, Option<u32>)>,
}

impl Confirming {
    fn settle(
        &mut self,
        state: &Value,
        is_due: impl Fn(u32, Option<u32>) -> bool,
        sink: &mut dyn Sink,
    ) {
        for (guess, ..) in self.open.extract_if(.., |(_, round, parent)| is_due(*round, *parent)) {
            if (self.confirm)(&guess, state.get(&guess.field)) {
                sink.raise(guess.finding);
            }
        }
    }
}

impl Probe for Confirming {
    fn observe(&mut self, _now: Timestamp, signal: Signal<'_>, sink: &mut dyn Sink) {
        match signal {
            Signal::StepStarted(step) => {
                self.settle(
                    &step.input,
                    |round, parent| round < step.round && parent == step.parent(),
                    sink,
                );
            }
            Signal::Step(step) if step.status == Status::Completed => {
                self.settle(&step.update, |_, parent| parent == Some(step.index), sink);
                let mut guesses = Vec::new();
                (self.guess)(step, &mut guesses);
                self.open
                    .extend(guesses.into_iter().map(|guess| (guess, step.round, step.parent())));
            }
            Signal::End(ending)
                if ending.status == Status::Completed
                    || ending.status == Status::Interrupted && !ending.output.is_null() =>
            {
                self.settle(&ending.output, |_, parent| parent.is_none(), sink);
            }
            _ => {}
        }
    }
}
