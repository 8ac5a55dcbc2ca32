//! From a diagnosis to a plan, and from an approved plan to a change.

mod advice;
mod argo;
mod executor;
mod in_place;
mod plan;
mod route;

pub(crate) use advice::Adviser;
pub(crate) use executor::Executor;
pub(crate) use route::{exported_applications, foreign_application};
