//! Four numbers a step tell whether an agent is looping, stuck, thrashing or burning tokens.
//!
//! ```
//! use argus_vitals::{Fault, Monitor, Vitals};
//!
//! let mut monitor = Monitor::default();
//! for step in 1..=5 {
//!     assert!(!monitor.step(&Vitals::new(3, 0.4, step * 1000, 0))?.any_failure());
//! }
//! let reading = monitor.step(&Vitals::new(3, 0.4, 6000, 0))?;
//! assert_eq!(
//!     reading.alarm(Fault::Loop).map(|alarm| alarm.to_string()).as_deref(),
//!     Some("no new findings and no more coverage in 5 steps"),
//! );
//! # Ok::<(), argus_vitals::InvalidValue>(())
//! ```
//!
//! A step takes constant time and memory, and an alarm clears when the agent recovers.
//! [`VitalsDetector`] offers the same rules as a [`Detector`](argus_core::Detector),
//! [`JsonlExporter`] logs [`Snapshot`]s, and [`backtest`] scores the rules on such logs.

mod alarm;
pub mod backtest;
mod counters;
mod counting;
mod detector;
mod export;
mod metrics;
mod monitor;
mod rules;
mod snapshot;
mod thresholds;

pub use alarm::{Alarm, Fault};
pub use argus_core;
pub use argus_core::Vitals;
pub use detector::VitalsDetector;
pub use export::{ExportError, JsonlExporter, Layout};
pub use metrics::Metrics;
pub use monitor::{Health, Monitor, Reading};
pub use snapshot::{Signals, Snapshot};
pub use thresholds::{InvalidValue, Thresholds};
