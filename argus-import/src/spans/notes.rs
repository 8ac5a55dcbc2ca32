//! Content that came in log records. It may come before its span or after, and more than once.

use std::borrow::Cow;

use rustc_hash::FxHashMap;

use super::events::{self, Told};
use super::{Role, Span, Trace};
use crate::messages::genai;

/// One log record.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Note {
    pub(super) span: String,
    /// Its time, and its turn among the span's records of that time.
    pub(super) order: (u64, u32),
    /// Positions in the trace's messages.
    pub(super) history: Vec<usize>,
    pub(super) reply: Option<usize>,
}

impl Trace {
    pub(super) fn add_note(&mut self, span: String, order: (u64, u32), told: Told) {
        let history = told.history.into_iter().map(|message| self.keep(message)).collect();
        let reply = told.reply.map(|reply| self.keep(reply));
        self.notes.push(Note { span, order, history, reply });
    }

    /// Its spans, with what each lacks filled in from its notes.
    pub(super) fn noted_spans(&self) -> Cow<'_, [Span]> {
        let mut notes: Vec<&Note> = self.notes.iter().collect();
        notes.sort();
        notes.dedup();
        let by_span: FxHashMap<&str, &[&Note]> =
            notes.chunk_by(|a, b| a.span == b.span).map(|own| (&*own[0].span, own)).collect();
        let mut spans = Cow::Borrowed(&self.spans[..]);
        for (at, span) in self.spans.iter().enumerate() {
            if let Some(notes) = by_span.get(&*span.id) {
                self.fill(&mut spans.to_mut()[at], notes);
            }
        }
        spans
    }

    fn fill(&self, span: &mut Span, notes: &[&Note]) {
        let message = |at: usize| self.messages.get(at).filter(|it| !genai::is_withheld(it));
        let history: Vec<usize> = notes.iter().flat_map(|note| &note.history).copied().collect();
        let reply = notes.iter().find_map(|note| note.reply).filter(|at| message(*at).is_some());
        if span.role == Role::Model {
            let is_recorded =
                !history.is_empty() && history.iter().all(|at| message(*at).is_some());
            span.history = span.history.take().or(is_recorded.then_some(history));
            span.reply = span.reply.or(reply);
        } else if matches!(span.role, Role::Tool | Role::Retriever) {
            let told = [
                ("input", history.first().and_then(|at| events::arguments(message(*at)?))),
                ("output", reply.and_then(|at| events::result(message(at)?))),
            ];
            span.supply(told.into_iter().filter_map(|(key, value)| Some((key, value?))));
        }
    }
}
