//! One file for each format of log, and the table by which a record finds its own.

mod atif;
mod chat;
mod claude_code;
mod codex;
mod gemini_cli;
pub(crate) mod inspect;
mod langfuse;
mod langsmith;
mod mini_swe_agent;
mod openhands;
mod openhands_sdk;
mod otlp;
mod session;
mod swe_agent;
mod vitals;

use argus_core::{Timestamp, Transcript, Value};

use crate::{Reading, Traces};

/// The first that recognises a record reads it. Many formats have `messages`, so a chat is last.
const FORMATS: &[Format] = &[
    claude_code::FORMAT,
    codex::FORMAT,
    gemini_cli::FORMAT,
    otlp::FORMAT,
    langsmith::FORMAT,
    langfuse::FORMAT,
    atif::FORMAT,
    inspect::FORMAT,
    mini_swe_agent::FORMAT,
    swe_agent::FORMAT,
    openhands::FORMAT,
    openhands_sdk::FORMAT,
    vitals::FORMAT,
    chat::FORMAT,
];
const MOST_GAPS: usize = 5;

struct Format {
    name: &'static str,
    recognises: fn(&Value) -> bool,
    layout: Layout,
}

/// An error completes a sentence about the record, such as "has no steps".
type Outcome = Result<(), String>;

enum Layout {
    /// Each record stands alone.
    Document(fn(&Value, &mut Output<'_>) -> Outcome),
    /// A run is many records.
    Stream(fn() -> Box<dyn Reader>),
}

trait Reader {
    /// Takes a record of its own format, or one that no format knows.
    fn take(&mut self, record: &Value, output: &mut Output<'_>) -> Outcome;
    /// Hands over the run that is under way.
    fn finish(&mut self, output: &mut Output<'_>);
}

pub(crate) fn format_names() -> String {
    FORMATS.iter().map(|format| format.name).collect::<Vec<_>>().join(", ")
}

/// Where a reader puts what it finds.
pub(crate) struct Output<'a> {
    traces: &'a mut Traces,
    now: Timestamp,
    found: &'a mut dyn FnMut(Transcript),
    /// What could not be read since the last run was handed over.
    gaps: Vec<String>,
    pub(crate) reading: Reading,
}

impl<'a> Output<'a> {
    pub(crate) fn new(
        traces: &'a mut Traces,
        now: Timestamp,
        found: &'a mut dyn FnMut(Transcript),
    ) -> Self {
        Self { traces, now, found, gaps: Vec::new(), reading: Reading::default() }
    }

    pub(crate) fn traces(&mut self) -> &mut Traces {
        self.reading.has_spans = true;
        self.traces
    }

    pub(crate) fn skip_line(&mut self, why: String) {
        self.note_gap(format!("a line of its log ({why})"));
        self.reading.bad_lines.push(why);
    }

    pub(crate) fn note_gap(&mut self, what: String) {
        if self.gaps.len() < MOST_GAPS {
            self.gaps.push(what);
        }
    }

    fn hand_over(&mut self, mut transcript: Transcript) {
        transcript.run.summary.unread.append(&mut self.gaps);
        (self.found)(transcript);
    }
}

/// Sends each record of a file to its format.
#[derive(Default)]
pub(crate) struct Dispatcher {
    stream: Option<(&'static Format, Box<dyn Reader>)>,
    has_format: bool,
}

impl Dispatcher {
    pub(crate) fn has_format(&self) -> bool {
        self.has_format
    }

    pub(crate) fn take(&mut self, record: &Value, output: &mut Output<'_>) -> Outcome {
        let recognises = |format: &&Format| (format.recognises)(record);
        let is_current = self.stream.as_ref().is_some_and(|(format, _)| recognises(format));
        let other = if is_current { None } else { FORMATS.iter().find(recognises) };
        if let Some(format) = other {
            self.finish(output);
            self.has_format = true;
            match format.layout {
                Layout::Document(read) => {
                    // A line that was skipped before it was no part of it.
                    output.gaps.clear();
                    return read(record, output);
                }
                Layout::Stream(start) => self.stream = Some((format, start())),
            }
        }
        self.stream.as_mut().map_or(Ok(()), |(_, reader)| reader.take(record, output))
    }

    /// Forgets the run that is under way.
    pub(crate) fn discard(&mut self) {
        self.stream = None;
    }

    pub(crate) fn finish(&mut self, output: &mut Output<'_>) {
        if let Some((_, mut reader)) = self.stream.take() {
            reader.finish(output);
        }
    }
}
