//! The six stages of an incident, as a pure state machine, and the approvals that gate a change.
//!
//! A [`Fault`] opens an [`Incident`]. [`Incident::advance`] takes an [`Event`] and the time, and
//! returns the [`Effect`]s that must be stored together with the new state.
//!
//! ```
//! use argus_core::{Forensics, Subject, Timestamp};
//! use argus_incident::{Decision, Event, Fault, Incident, Stage};
//!
//! let fault = Fault::new("key", Subject::graph("support"), Forensics::default());
//! let (mut incident, _) = Incident::open(&fault, None, Timestamp::default());
//! let close = Event::Decided { by: "ada".into(), reason: "known".into(), decision: Decision::Close };
//! incident.advance(close, Timestamp::default())?;
//! assert_eq!(incident.stage, Stage::Resolved);
//! # Ok::<(), argus_incident::Refusal>(())
//! ```

mod application;
mod approval;
mod audit;
mod cause;
mod circumstances;
mod coincidence;
mod driver;
mod fault;
mod hashed;
mod hub;
mod incident;
#[cfg(feature = "model")]
mod investigate;
mod machine;
mod proposal;
mod recurrence;

pub use application::{Application, PullRequest, PullState, Validation};
pub use approval::{Approval, Approved, KeyError, Signer, Verifier};
pub use argus_core;
pub use argus_core::{Finding, Plan, Remediation, Subject, Timestamp};
pub use audit::{AuditEntry, AuditRecord, BrokenChain, verify_chain};
pub use cause::Cause;
pub use circumstances::{Circumstances, Edit, Pods};
pub use driver::{Driver, DriverError};
pub use fault::{Fault, Symptom};
pub use hub::{Hub, HubError, Orders, Question, Reconciler, Report, Sight, Unseen};
pub use incident::{Entry, Incident, Investigation, Resolution, Stage, ToolUse};
#[cfg(feature = "model")]
pub use investigate::investigate;
pub use machine::{Decision, Effect, Event, Notice, Progress, Refusal};
pub use proposal::{Proposal, Recommendation, Route, SourceEdit};
pub use recurrence::{Count, Period, Recurrence, Regression};

/// Shows an enumeration as JSON names it.
macro_rules! display_as_json {
    ($($name:ty),+) => {$(
        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                serde::Serialize::serialize(self, f)
            }
        }
    )+};
}

display_as_json!(Stage, Resolution, Route, PullState);
