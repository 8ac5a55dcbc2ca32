//! From the API's lists and watches to objects and their findings.

mod changes;
mod discovery;
mod item;
mod neighbours;
pub(crate) mod policies;
mod probing;
mod watches;
mod world;

pub(crate) use changes::{CREATED, last_edit};
pub(crate) use discovery::Served;
pub(crate) use item::{DIGESTS, Item, trimmed, version_of};
pub(crate) use probing::Probes;
pub(crate) use watches::{Update, Watches};
pub(crate) use world::World;
