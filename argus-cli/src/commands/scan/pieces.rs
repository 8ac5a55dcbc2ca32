//! Joins a trace whose spans come in separate scans, as they do when an exporter's file rotates.

use std::time::Duration;

use argus_core::Transcript;
use argus_import::Trace;
use argus_store::{SpanBatch, Store};
use argus_watch::{Options, Redactor};

pub(super) struct Pieces<'a> {
    options: &'a Options,
    store: Option<Store>,
    /// How many belong to a run that was stored as whole, and whose other spans are gone.
    pub(super) unjoined: u64,
}

impl<'a> Pieces<'a> {
    pub(super) fn new(options: &'a Options) -> Self {
        let store = options.persist_state.then(|| Store::open_existing(&options.store).ok()?);
        Self { options, store: store.flatten(), unjoined: 0 }
    }

    /// What happened in `trace` and in its earlier pieces. Its spans are kept if it is one itself.
    pub(super) fn join(&mut self, id: &str, trace: Trace) -> Option<Transcript> {
        let earlier = self.store.as_ref().and_then(|it| it.spans_of(id).ok()).unwrap_or_default();
        let joined = (!earlier.is_empty()).then(|| {
            let mut joined = trace.clone();
            earlier.iter().for_each(|batch| drop(joined.add_encoded(batch)));
            joined
        });
        let transcript = joined.as_ref().unwrap_or(&trace).transcript(id)?;
        let summary = &transcript.run.summary;
        if summary.is_partial() || joined.is_some() {
            let stored = self.store.as_ref().and_then(|store| store.summary(id).ok()?);
            let is_of_a_whole = stored.as_ref().is_some_and(|run| !run.is_partial());
            self.unjoined += u64::from(is_of_a_whole && joined.is_none());
            if stored.is_none_or(|run| run.imported_size != summary.imported_size)
                || joined.is_none()
            {
                self.keep(id, trace);
            }
        }
        Some(transcript)
    }

    /// If the store cannot be written, saving the run will say so.
    fn keep(&mut self, id: &str, mut trace: Trace) -> Option<()> {
        if self.store.is_none() && self.options.persist_state {
            self.store = Store::open(&self.options.store).ok();
        }
        Redactor::new(&self.options.redact_keys, u64::MAX).all(|visit| trace.visit(visit), &[]);
        if !self.options.record_content {
            trace.forget_content();
        }
        let batch = SpanBatch {
            trace_id: id.to_owned(),
            secret_marks: Vec::new(),
            has_root: trace.has_root(),
            spans: trace.encode().ok()?,
            run: None,
        };
        self.store.as_ref()?.add_spans(&[batch], Duration::ZERO).ok().map(drop)
    }
}
