//! Plays a recorded run's model back to a program, and keeps runs as test cases.
//!
//! Nothing here opens a socket: whoever sees the program's requests passes them to a [`Script`].
//!
//! ```
//! use argus_core::Run;
//! use argus_import::wire::Body;
//! use argus_replay::{Answer, Script};
//!
//! let asked = br#"{"model": "small", "messages": [{"role": "user", "content": "Hello"}]}"#;
//! let mut script = Script::of(&Run::default());
//! let answer = script.answer("/v1/chat/completions", Body::plain(asked));
//! assert!(matches!(answer, Some(Answer::Unrecorded(_))));
//! ```

mod case;
mod classes;
mod gist;
mod replies;
mod script;
mod verdict;

pub use argus_core;
pub use argus_import;
pub use case::{Case, CaseError};
pub use replies::Reply;
pub use script::{Answer, Played, Script, ToolResult};
pub use verdict::{Inconclusive, blamed_tool, conclude, require_checks};
