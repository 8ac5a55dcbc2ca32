//! Secrets that one request of a trace marks, and another only quotes.
//!
//! The other request may reach another replica, or come after a restart. So the store keeps a
//! mark of each secret, by which it can be recognised and not read. A short secret could be found
//! from its mark by trying every value, so those are kept in this process's memory instead.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::{Mutex, PoisonError};

use argus_core::Recorded;
use argus_import::Trace;
use argus_watch::Redactor;
use sha2::{Digest, Sha256};

const SHORTEST_MARKED: usize = 12;
const MOST_SHORT_SECRETS: usize = 20_000;

/// The short secrets of recent traces, newest first, each after its trace's id.
#[derive(Default)]
pub(crate) struct KnownSecrets(Mutex<VecDeque<(String, String)>>);

impl KnownSecrets {
    /// Redacts `trace`, also of the secrets that have `marks`. Returns the marks of its own.
    pub(crate) fn redact(
        &self,
        redactor: &Redactor,
        trace_id: &str,
        trace: &mut Trace,
        marks: &[String],
    ) -> Vec<String> {
        let short = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let mut known = recognise(trace_id, trace, marks);
        let of_trace = |(id, secret): &(String, String)| (id == trace_id).then(|| secret.clone());
        known.extend(short().iter().filter_map(of_trace));
        let found = redactor.all(|visit| trace.visit(visit), &Vec::from_iter(known.clone()));
        let mut new_marks = Vec::new();
        for secret in found.into_iter().filter(|secret| !known.contains(secret)) {
            if secret.len() >= SHORTEST_MARKED {
                new_marks.push(mark(trace_id, secret.as_bytes()));
            } else {
                let mut short = short();
                short.truncate(MOST_SHORT_SECRETS);
                short.push_front((trace_id.to_owned(), secret));
            }
        }
        new_marks
    }
}

/// A hint of where the secret may start, its length, and its hash, salted with the trace's id.
fn mark(trace_id: &str, secret: &[u8]) -> String {
    let hash = Sha256::new().chain_update(trace_id).chain_update(secret).finalize();
    format!("{}:{}:{}", hint(secret), secret.len(), hex::encode(hash))
}

/// Ten bits of the first bytes, so that few places in a text need hashing.
fn hint(text: &[u8]) -> u32 {
    text.first_chunk().map_or(0, |start| u32::from_le_bytes(*start).wrapping_mul(0x9e37_79b1) >> 22)
}

/// The secrets in `trace` that have one of `marks`.
fn recognise(trace_id: &str, trace: &mut Trace, marks: &[String]) -> BTreeSet<String> {
    let mut found = BTreeSet::new();
    if marks.is_empty() {
        return found;
    }
    let mut lengths_by_hint = BTreeMap::<u32, BTreeSet<usize>>::new();
    for (hint, length) in marks.iter().filter_map(|mark| hint_and_length(mark)) {
        lengths_by_hint.entry(hint).or_default().insert(length);
    }
    let marks: BTreeSet<&String> = marks.iter().collect();
    let mut search = |text: &str| {
        for (start, _) in text.char_indices() {
            let rest = &text[start..];
            let lengths = lengths_by_hint.get(&hint(rest.as_bytes())).into_iter().flatten();
            let candidates = lengths.filter_map(|length| rest.get(..*length));
            let secrets =
                candidates.filter(|part| marks.contains(&mark(trace_id, part.as_bytes())));
            found.extend(secrets.map(str::to_owned));
        }
    };
    trace.visit(&mut |recorded| match recorded {
        Recorded::Text(text) | Recorded::Failure(text) => search(text),
        Recorded::Data(value) | Recorded::Evidence(value) => {
            value.any(&mut |part| {
                part.as_str()
                    .into_iter()
                    .chain(part.entries().map(|(key, _)| key))
                    .for_each(&mut search);
                false
            });
        }
    });
    found
}

fn hint_and_length(mark: &str) -> Option<(u32, usize)> {
    let mut fields = mark.split(':');
    Some((fields.next()?.parse().ok()?, fields.next()?.parse().ok()?))
}
