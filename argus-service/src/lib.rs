//! Every question and decision, once: its JSON shape, who may ask it, and how it is answered.
//!
//! Each is a [`Request`]. The server, its pages, the command line and Python all send the same
//! ones, and a [`Client`] takes them to a store or to a server. Every call blocks.
//!
//! ```
//! use argus_service::{Client, requests::GetStats};
//!
//! # let folder = tempfile::tempdir()?;
//! # let place = folder.path().to_string_lossy();
//! argus_store::Store::open(&place)?.save(&Default::default())?;
//! let client = Client::open(&place, "ada", Default::default())?.ok_or("no store")?;
//! assert_eq!(client.ask(GetStats::default())?[0].runs, 1);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod access;
mod client;
mod parameters;
mod pool;
mod releases;
mod remote;
pub mod requests;

use argus_store::{Page, Store, StoreError, Token};
use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;

pub use access::Need;
pub use argus_core;
pub use argus_store;
pub use client::Client;
pub use parameters::{from_arguments, from_query, parameters_of};
pub use pool::Pool;
pub use releases::compare_new_releases;
pub use remote::Remote;

type Result<T> = std::result::Result<T, StoreError>;

/// Where a request is sent over HTTP, and who may send it.
#[derive(Clone, Copy, Debug)]
pub struct Route {
    /// `get` for a question, with a query, and `post` for a decision, with a body.
    pub method: &'static str,
    /// Its path. `{id}` stands for the request's field of that name.
    pub path: &'static str,
    /// What its token needs.
    pub need: Need,
    /// What it is for.
    pub summary: &'static str,
}

/// What can be sent and described as JSON.
pub trait Shape: Serialize + DeserializeOwned + JsonSchema + Send + 'static {}

impl<T: Serialize + DeserializeOwned + JsonSchema + Send + 'static> Shape for T {}

/// A question or a decision.
pub trait Request: Shape {
    /// Its answer.
    type Reply: Shape;
    /// Its route.
    const ROUTE: Route;

    /// Answers it for a token that has what the route needs. [`ask`] checks that.
    fn answer(self, store: &Store, token: &Token) -> Result<Self::Reply>;

    /// The part that it asks for, if the answer is a list that comes in pages.
    fn page(&mut self) -> Option<&mut Page> {
        None
    }

    /// Whether the answer depends on [`Store::catch_up`], which a server calls by itself.
    fn needs_counts(&self) -> bool {
        false
    }
}

/// Answers `request`, if `token` allows it.
pub fn ask<R: Request>(store: &Store, token: &Token, request: R) -> Result<R::Reply> {
    R::ROUTE.need.check(token)?;
    request.answer(store, token)
}
