//! The vocabulary that every part of Argus shares.
//!
//! A [`Subject`] (an agent run, a stream of vitals, a cluster object) gives off [`Signal`]s. A
//! [`Detector`] starts one [`Probe`] per subject, which turns signals into [`Finding`]s.
//! [`Forensics`] explains them, and a [`Remediation`] carries out an approved fix.
//!
//! This crate does no I/O and reads no clock: time is always passed in.
//!
//! ```
//! use argus_core::{Category, FindingLog, Rule, Severity, Signal, Step, Timestamp, Value, probe};
//!
//! static SLOW: Rule = Rule::new("slow", Category::Latency, "A step takes a second", "");
//!
//! let mut probe = probe(|_now, signal, sink| match signal {
//!     Signal::Step(step) if step.duration_ms >= 1000.0 => {
//!         sink.raise(SLOW.finding(Severity::Warning, "It took a second.").at(step));
//!     }
//!     _ => {}
//! });
//! let (mut step, mut log) = (Step::new("search", Value::NULL, Value::NULL), FindingLog::default());
//! step.duration_ms = 1200.0;
//! probe.observe(Timestamp::default(), Signal::Step(&step), &mut log);
//! assert_eq!(log.findings()[0].node.as_deref(), Some("search"));
//! ```

mod call;
mod detect;
mod detector;
mod finding;
mod forensics;
mod graph;
mod http;
#[cfg(feature = "schema")]
mod json_schema;
mod message;
mod observed;
mod remediation;
mod run;
mod schema;
mod signal;
mod step;
mod subject;
mod time;
mod transcript;
mod value;
mod visit;

pub use call::{Call, CallKind, Usage};
pub use detect::detect;
pub use detector::{Detector, FindingLog, Linked, Probe, Probes, Rule, Sink, probe};
pub use finding::{Category, Finding, Severity};
pub use forensics::{Forensics, Link, Review, RootCause};
pub use graph::{Action, Code, Contract, Graph, Node};
pub use http::Exchange;
pub use message::{Message, Part, Role};
pub use observed::{Caught, Fallback, Observed};
pub use remediation::{Basis, Change, Plan, Remediation, Reversibility, Risk, WriteOutcome};
pub use run::{Outcome, Replay, Run, RunSummary, Status, Verdict};
pub use schema::{Field, Schema, Shape};
pub use signal::{Ending, Object, Signal, Signals, Vitals};
pub use step::{Failure, Rejection, Step};
pub use subject::{Fingerprint, Subject};
pub use time::Timestamp;
pub use transcript::{Event, Transcript};
pub use value::{ForeignSource, Kind, Piece, Span, Value, excerpt, printable};
pub use visit::Recorded;
