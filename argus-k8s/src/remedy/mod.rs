//! From a diagnosis to a plan, and from an approved plan to a change.

mod action;
mod advice;
mod argo;
mod executor;
mod in_place;
mod route;

pub use action::Action;
pub(crate) use action::is_editable;
pub(crate) use advice::Adviser;
pub(crate) use executor::Executor;
pub(crate) use in_place::is_equivalent;
pub(crate) use route::{Source, exported_applications, foreign_application};
