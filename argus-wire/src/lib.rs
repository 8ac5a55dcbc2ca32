//! Sorts the calls that a program makes to models into runs, with no help from its framework.
//!
//! Each request carries its conversation, so the calls of one run can be told by their content.
//! Nothing here reads a clock or a socket: whoever sees the calls passes them to a [`Sorter`].
//!
//! ```
//! use argus_core::Timestamp;
//! use argus_import::wire::{Body, Request, Response};
//! use argus_wire::{Caller, Sorter, Stop};
//!
//! let asked = br#"{"model": "small", "messages": [{"role": "user", "content": "Hello"}]}"#;
//! let said = br#"{"choices": [{"message": {"role": "assistant", "content": "Hi"}}]}"#;
//! let (mut sorter, now) = (Sorter::new("greeter", 7), Timestamp::default());
//! let request = Request::read("/v1/chat/completions", Body::plain(asked)).ok_or("no model call")?;
//! sorter.begin(1, request, Caller::default(), now);
//! sorter.end(1, Response::read(Some(200), Body::plain(said), None), now);
//! assert_eq!(sorter.stop(None, &Stop::Finished, now)[0].transcript.run.summary.graph, "greeter");
//! # Ok::<(), &str>(())
//! ```

mod call;
mod continuation;
mod conversation;
mod definitions;
mod nesting;
mod sorter;
mod transcript;

use argus_core::{Failure, Transcript, Value};

pub use argus_core;
pub use argus_import;
pub use definitions::Definitions;
pub use sorter::Sorter;

/// What is known of a call apart from its bytes. All of it is optional.
#[derive(Clone, Debug, Default)]
pub struct Caller {
    /// The call that the same thread or task, or the one that started it, made last.
    pub after: Option<u64>,
    /// A block of code whose calls are all one run.
    pub block: Option<u64>,
    /// The agent that made it.
    pub agent: Option<String>,
    /// A map of its headers and URL. They are not recorded, and a secret in them is redacted in the run.
    pub unrecorded: Value,
}

/// Why no more calls will come.
#[derive(Clone, Debug)]
pub enum Stop {
    /// The program or block reached its end.
    Finished,
    /// It was told to stop.
    Cancelled,
    /// An exception ended it.
    Crashed(Crash),
}

/// An exception that ended a program, a thread or a block.
#[derive(Clone, Debug, Default)]
pub struct Crash {
    /// The exception.
    pub failure: Failure,
    /// The names of the project's functions that it passed through.
    pub functions: Vec<String>,
    /// Whether it came from code that the agent's loop had called, as a tool is.
    pub is_from_callee: bool,
    /// Data that its text may quote, in which secrets are looked for.
    pub unrecorded: Value,
}

/// A run that has ended, and has not been judged.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Ended {
    /// What happened.
    pub transcript: Transcript,
    /// The block that it happened in.
    pub block: Option<u64>,
}
