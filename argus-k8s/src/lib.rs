//! Watches a Kubernetes cluster, explains its faults, and carries out approved fixes.
//!
//! An [`Observer`] only reads. An [`Agent`] reports what an observer sees to whatever keeps the
//! incidents, and carries out the plans that come back approved.
//!
//! ```no_run
//! # async fn scan() -> Result<(), argus_k8s::ClusterError> {
//! use argus_k8s::{Access, Cluster, Observer, Scan};
//!
//! let cluster = Cluster::connect(&Access::default()).await?;
//! let sustain = std::time::Duration::from_secs(60);
//! let mut observer = Observer::new(cluster, Default::default(), sustain)?;
//! let mut scan = Scan::default();
//! while let Some(report) = scan.next(&mut observer, |_progress| {}).await? {
//!     for fault in report.faults {
//!         println!("{}: {}", fault.subject, fault.forensics.root_cause.explanation);
//!     }
//! }
//! # Ok(()) }
//! ```

mod action;
mod agent;
mod cache;
mod cluster;
mod detectors;
mod diagnosis;
mod files;
mod heuristics;
mod observer;
mod privacy;
mod remedy;
mod repository;
mod tools;

pub use action::Action;
pub use agent::{Agent, Powers};
pub use argus_core;
pub use cluster::{Access, Cluster, ClusterError};
pub use detectors::detectors;
pub use files::snapshot;
pub use observer::{Observer, Scan};
pub use {argus_incident, argus_watch};

fn now() -> argus_core::Timestamp {
    std::time::SystemTime::now().into()
}

/// The innermost cause, which says most, on one line.
fn cause_of(error: &dyn std::error::Error) -> String {
    let causes = std::iter::successors(Some(error), |error| (*error).source());
    argus_core::excerpt(&causes.last().map(ToString::to_string).unwrap_or_default(), 300)
}
