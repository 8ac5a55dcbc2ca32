//! How spans are stored while they wait for the rest of their trace.
//!
//! These types are frozen. Add a field only with a default. `tests/golden` has each release's bytes.

use std::sync::Arc;

use argus_core::{Message, Usage, Value};
use serde::{Deserialize, Serialize};

use super::notes::Note;
use super::{Role, Span, Trace};
use crate::ImportError;
use crate::messages::openai;

const VERSION: u32 = 2;
const ROLES: [(Role, &str); 5] = [
    (Role::Model, "model"),
    (Role::Tool, "tool"),
    (Role::Retriever, "retriever"),
    (Role::Node, "node"),
    (Role::Agent, "agent"),
];

/// Version 1 is a bare list of spans, in which a model's reply is its `output`.
#[derive(Serialize, Deserialize)]
struct Batch {
    version: u32,
    /// As `argus show --json` prints them, which may only gain fields.
    messages: Vec<Arc<Message>>,
    spans: Vec<StoredSpan>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    notes: Vec<StoredNote>,
}

#[derive(Serialize, Deserialize)]
struct StoredNote {
    span: String,
    order: (u64, u32),
    history: Vec<usize>,
    reply: Option<usize>,
}

#[derive(Serialize, Deserialize)]
struct StoredSpan {
    id: String,
    parent: Option<String>,
    name: String,
    start: u64,
    end: u64,
    role: String,
    node: Option<String>,
    usage: StoredUsage,
    data: Value,
    agent: Option<String>,
    call_id: Option<String>,
    history: Option<Vec<usize>>,
    reply: Option<usize>,
}

#[derive(Serialize, Deserialize)]
struct StoredUsage {
    input_tokens: u64,
    output_tokens: u64,
    #[serde(default)]
    cached_tokens: u64,
}

impl Trace {
    /// The spans as bytes for [`add_encoded`](Self::add_encoded). Redact them first.
    pub fn encode(self) -> Result<Vec<u8>, ImportError> {
        let stored = |span| {
            let Span {
                id,
                parent,
                name,
                start,
                end,
                role,
                node,
                agent,
                call_id,
                usage,
                data,
                history,
                reply,
            } = span;
            let role = ROLES
                .iter()
                .find(|(known, _)| *known == role)
                .map_or("other", |(_, name)| name)
                .to_owned();
            let Usage { input_tokens, output_tokens, cached_tokens, .. } = usage;
            let usage = StoredUsage { input_tokens, output_tokens, cached_tokens };
            StoredSpan {
                id,
                parent,
                name,
                start,
                end,
                role,
                node,
                usage,
                data,
                agent,
                call_id,
                history,
                reply,
            }
        };
        let spans = self.spans.into_iter().map(stored).collect();
        let note =
            |Note { span, order, history, reply }| StoredNote { span, order, history, reply };
        let notes = self.notes.into_iter().map(note).collect();
        serde_json::to_vec(&Batch { version: VERSION, messages: self.messages, spans, notes })
            .map_err(ImportError::Json)
    }

    /// Adds spans that this release, or an earlier one, encoded.
    pub fn add_encoded(&mut self, bytes: &[u8]) -> Result<(), ImportError> {
        let batch = match bytes.first() {
            Some(b'[') => serde_json::from_slice(bytes).map(|spans| Batch {
                version: 1,
                messages: Vec::new(),
                spans,
                notes: Vec::new(),
            }),
            _ => serde_json::from_slice(bytes),
        };
        let Batch { version, messages, spans, notes } = batch.map_err(ImportError::Json)?;
        if version > VERSION {
            return Err(ImportError::Foreign(format!(
                "its spans have version {version}, from a later release"
            )));
        }
        let positions: Vec<usize> =
            messages.into_iter().map(|message| self.keep(Arc::unwrap_or_clone(message))).collect();
        let moved = |position: usize| positions.get(position).copied();
        for StoredNote { span, order, history, reply } in notes {
            let history = history.into_iter().filter_map(moved).collect();
            self.notes.push(Note { span, order, history, reply: reply.and_then(moved) });
        }
        for stored in spans {
            let StoredSpan {
                id,
                parent,
                name,
                start,
                end,
                role,
                node,
                usage,
                data,
                agent,
                call_id,
                history,
                reply,
            } = stored;
            let role =
                ROLES.iter().find(|(_, name)| *name == role).map_or(Role::Other, |(role, _)| *role);
            let usage = Usage::new(usage.input_tokens, usage.output_tokens)
                .with_cached(usage.cached_tokens);
            let history = history.map(|history| history.into_iter().filter_map(moved).collect());
            let reply = match version {
                1 if role == Role::Model => {
                    openai::message(data.at("output")).map(|reply| self.keep(reply))
                }
                _ => reply.and_then(moved),
            };
            self.spans.push(Span {
                id,
                parent,
                name,
                start,
                end,
                role,
                node,
                agent,
                call_id,
                usage,
                data,
                history,
                reply,
            });
        }
        Ok(())
    }
}
