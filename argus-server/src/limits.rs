//! The limits that bound a server's memory.

use std::sync::Arc;

use tokio::sync::OwnedSemaphorePermit;

/// The bytes of an upload, both as it is sent and once it is unpacked.
pub(crate) const LARGEST_BODY: usize = 20 << 20;
/// The bytes of any other request's body.
pub(crate) const LARGEST_FORM: usize = 64 << 10;
/// Each may hold a 20 MB body and its spans.
pub(crate) const UPLOADS_AT_ONCE: usize = 8;

/// An upload's place among those that may be under way.
pub(crate) type Permit = Option<Arc<OwnedSemaphorePermit>>;
