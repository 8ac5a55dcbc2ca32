//! Turns bytes into messages and calls, for agents in any framework.
//!
//! A reader only decodes. It gives a [`Transcript`], which `argus_watch::Watch::analyse` judges.
//!
//! ```
//! let log = br#"[{"role": "user", "content": "Hello"}, {"role": "assistant", "content": "Hi"}]"#;
//! let mut imported = argus_import::Imported::default();
//! imported.read(log, Default::default())?;
//! assert_eq!(imported.chats[0].events.len(), 2);
//! # Ok::<(), argus_import::ImportError>(())
//! ```

mod json;
mod logs;
pub mod messages;
mod spans;

use argus_core::{Timestamp, Transcript, Value};

use logs::chat;
pub use spans::{Trace, Traces};

/// Why some input is not a trace or a transcript.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ImportError {
    /// It is not JSON, or is cut off.
    #[error("it is not whole JSON, so reading stopped: {0}")]
    Json(serde_json::Error),
    /// It is not OTLP protobuf, or is cut off.
    #[error("it is not whole OTLP protobuf: {0}")]
    Protobuf(prost::DecodeError),
    /// It is well-formed, and something else.
    #[error("{0}")]
    Foreign(String),
}

/// What has been read from any number of files. A trace may be spread over several.
#[derive(Default)]
#[non_exhaustive]
pub struct Imported {
    /// The spans.
    pub traces: Traces,
    /// The transcripts.
    pub chats: Vec<Transcript>,
}

impl Imported {
    /// Adds a file: OTLP as protobuf, JSON or JSON lines, or transcripts as JSON or JSON lines.
    /// On an error, the whole documents before it have been added.
    pub fn read(&mut self, bytes: &[u8], now: Timestamp) -> Result<(), ImportError> {
        let Ok(text) = std::str::from_utf8(bytes).map(|text| text.trim_start_matches('\u{feff}'))
        else {
            // Every OTLP message starts with this tag.
            return match bytes.first() {
                Some(0x0a) => self.traces.read_protobuf(bytes),
                _ => Err(ImportError::Foreign("it is neither UTF-8 text nor OTLP protobuf; save it as UTF-8, and uncompressed".to_owned())),
            };
        };
        let (mut documents, mut loose, mut is_empty) =
            (serde_json::Deserializer::from_str(text).into_iter::<Value>(), Vec::new(), true);
        while let Some(document) = documents.next().transpose().map_err(ImportError::Json)? {
            is_empty = false;
            let is_batch = document.items().next().is_some_and(|first| first.get("role").is_none());
            let parts: Vec<&Value> =
                if is_batch { document.items().collect() } else { vec![&document] };
            for part in parts {
                self.add(part, &mut loose, now).map_err(|why| {
                    ImportError::Foreign(format!(
                        "the JSON that ends at line {} {why}",
                        text[..documents.byte_offset()].lines().count()
                    ))
                })?;
            }
        }
        if !loose.is_empty() {
            self.chats.push(
                chat::read(&Value::list(loose), now)
                    .map_err(|why| ImportError::Foreign(format!("it {why}")))?,
            );
        }
        if is_empty { Err(ImportError::Foreign("it is empty".to_owned())) } else { Ok(()) }
    }

    fn add(
        &mut self,
        document: &Value,
        loose_messages: &mut Vec<Value>,
        now: Timestamp,
    ) -> Result<(), String> {
        if json::field(document, "resourceSpans").is_some() {
            return self.traces.add_json(document);
        } else if document.get("role").is_some() {
            loose_messages.push(document.clone());
        } else {
            self.chats.push(chat::read(document, now)?);
        }
        Ok(())
    }
}
