//! A call to a model as it crosses the wire: the bytes of one HTTP request, and of its response.
//!
//! ```
//! use argus_import::wire::{Body, Request};
//!
//! let sent = br#"{"model": "small", "messages": [{"role": "user", "content": "Hello"}]}"#;
//! let request = Request::read("/v1/chat/completions", Body::plain(sent)).ok_or("no model call")?;
//! assert_eq!((&*request.model, request.history.len()), ("small", 1));
//! # Ok::<(), &str>(())
//! ```

mod body;
mod events;
mod request;
mod response;
mod streams;

pub use body::Body;
pub use request::Request;
pub use response::Response;
