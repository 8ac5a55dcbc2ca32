//! One file for each format of log.

pub(crate) mod chat;
