//! Turns bytes into messages and calls, for agents in any framework.
//!
//! A reader only decodes. It gives a [`Transcript`], which `argus_watch::Watch::analyse` judges.
//!
//! ```
//! let log = br#"[{"role": "user", "content": "Hello"}, {"role": "assistant", "content": "Hi"}]"#;
//! let mut transcripts = Vec::new();
//! argus_import::Importer::default().read(&log[..], &mut |found| transcripts.push(found))?;
//! assert_eq!(transcripts[0].events.len(), 2);
//! # Ok::<(), argus_import::ImportError>(())
//! ```

mod importer;
mod json;
mod logs;
pub mod messages;
mod records;
mod spans;
pub mod wire;

pub use argus_core;
pub use argus_core::Transcript;
pub use importer::{Importer, Reading};
pub use spans::{Telemetry, Trace, Traces};

/// Why some input could not be read.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ImportError {
    /// It is not JSON, or is cut off.
    #[error("it is not whole JSON, so reading stopped: {0}")]
    Json(serde_json::Error),
    /// It is not OTLP protobuf, or is cut off.
    #[error("it is not whole OTLP protobuf: {0}")]
    Protobuf(prost::DecodeError),
    /// It is no log or trace that Argus knows.
    #[error("it is in no known format; Argus reads {}", logs::format_names())]
    UnknownFormat,
    /// It is a JSON document with a mistake, so its format cannot be told.
    #[error("its JSON is wrong at line {line}: {cause}")]
    Syntax {
        /// Counted from 1.
        line: u64,
        /// What the parser found there.
        cause: String,
    },
    /// It has nothing in it.
    #[error("it is empty")]
    Empty,
    /// It may be a log, and something is wrong with it.
    #[error("{0}")]
    Foreign(String),
    /// It could not be read or unpacked.
    #[error(transparent)]
    Io(#[from] std::io::Error),
}
