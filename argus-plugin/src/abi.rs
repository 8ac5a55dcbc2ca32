//! ABI 1. Nothing here may change, not even by adding a field: abi_stable would refuse every
//! plugin built before. It grows through new signal kinds, new field names and `extension`.
//!
//! A plugin exports `argus_plugin_abi: u32` and `argus_plugin_entry() -> Entry`. Both names may
//! end in `_` and its crate's name, so that two plugins can be linked together. Signals are trees
//! that it reads in place, one field at a time. What is rare (options, rules, findings) is JSON.
//! No function may unwind.

use abi_stable::StableAbi;
use abi_stable::std_types::RStr;
use abi_stable::type_layout::TypeLayout;

pub const VERSION: u32 = 1;

pub type Text<'a> = RStr<'a>;
/// Something that only the side which made it can look into.
pub type Address = *mut ();

/// What [`Plugin::observe`] is given. A plugin skips a kind that it does not know.
pub mod signal {
    pub const STEP_STARTED: u32 = 1;
    pub const STEP: u32 = 2;
    pub const VITALS: u32 = 3;
    pub const OBJECT: u32 = 4;
    pub const TICK: u32 = 5;
    pub const SIGHT_LOST: u32 = 6;
    pub const END: u32 = 7;
    pub const MESSAGE: u32 = 8;
    pub const CALL: u32 = 9;
}

/// What a [`Datum`] is.
pub mod kind {
    pub const NULL: u32 = 0;
    pub const BOOL: u32 = 1;
    pub const INT: u32 = 2;
    pub const FLOAT: u32 = 3;
    pub const TEXT: u32 = 4;
    pub const LIST: u32 = 5;
    pub const MAP: u32 = 6;
    pub const PLACEHOLDER: u32 = 7;
}

/// What a plugin says through a [`Reply`].
pub mod message {
    /// A JSON array with an array of rules for each detector.
    pub const RULES: u32 = 1;
    /// A finding, as JSON.
    pub const RAISE: u32 = 2;
    pub const CLEAR: u32 = 3;
    /// Microseconds since the Unix epoch, in decimal.
    pub const WAKE_AT: u32 = 4;
    /// Why the options cannot be used.
    pub const BAD_OPTIONS: u32 = 5;
    pub const PANICKED: u32 = 6;
    /// A JSON array with a number for each detector, whose bits are the signals that it wants.
    pub const WANTS: u32 = 7;
    /// The version of the plugin's package.
    pub const VERSION: u32 = 8;
}

/// A part of a signal. It is valid until the call that gave it returns, or while a [`Handle`] on it
/// or on a value around it is held.
#[repr(C)]
#[derive(Clone, Copy, StableAbi)]
pub struct Datum {
    pub kind: u32,
    /// Private to the host.
    pub source: u32,
    pub address: *const (),
    /// A flag, an integer, a float's bits, or the length of a list or map.
    pub number: u64,
    pub text: Text<'static>,
}

/// Keeps a value alive. It may be moved, and must be released once.
#[repr(C)]
#[derive(StableAbi)]
pub struct Handle(pub [std::mem::MaybeUninit<u64>; 4]);

/// What the host does for a plugin.
#[repr(C)]
#[derive(StableAbi)]
pub struct Host {
    /// A record's field, or null if it has none of that name.
    pub field: unsafe extern "C" fn(&Datum, Text<'_>) -> Datum,
    /// A list's item or a map's value.
    pub child: unsafe extern "C" fn(&Datum, usize) -> Datum,
    /// Takes a handle on a text, list or map of the agent's or the cluster's own data.
    pub retain: unsafe extern "C" fn(&Datum) -> Handle,
    pub release: unsafe extern "C" fn(&mut Handle),
    /// The value behind a handle, valid while the handle stays where it is.
    pub open: unsafe extern "C" fn(&Handle) -> Datum,
    pub key: unsafe extern "C" fn(&Handle, usize) -> Text<'static>,
    /// `usize::MAX` for a key that is not there.
    pub index_of: unsafe extern "C" fn(&Handle, Text<'_>) -> usize,
    /// Empty for plain data.
    pub class: unsafe extern "C" fn(&Handle) -> Text<'static>,
    pub digest: unsafe extern "C" fn(&Handle) -> u64,
    /// The same for two data if they are one shared value.
    pub identity: unsafe extern "C" fn(&Datum) -> usize,
    /// Null for a name that this host does not know.
    pub extension: extern "C" fn(Text<'_>) -> Address,
}

/// A way to answer, valid for one call.
#[repr(C)]
#[derive(Clone, Copy, StableAbi)]
pub struct Reply {
    pub receiver: Address,
    pub send: unsafe extern "C" fn(Address, u32, Text<'_>),
}

/// What a plugin does for the host. A null address means that it failed, and has replied why.
#[repr(C)]
#[derive(Clone, Copy, StableAbi)]
pub struct Plugin {
    pub name: Text<'static>,
    /// Makes the detectors from options in JSON. Any thread may use them.
    pub create: extern "C" fn(Text<'_>, Reply) -> Address,
    pub destroy: unsafe extern "C" fn(Address, Reply),
    /// Starts a probe of one of the detectors, by position, on a subject.
    pub start: unsafe extern "C" fn(Address, usize, &'static Host, &Datum, Reply) -> Address,
    /// Shows a probe the time in microseconds, and a signal.
    pub observe: unsafe extern "C" fn(Address, u64, u32, &Datum, Reply),
    pub stop: unsafe extern "C" fn(Address, Reply),
    /// Null for a name that this plugin does not know.
    pub extension: extern "C" fn(Text<'_>) -> Address,
}

#[repr(C)]
pub struct Entry {
    /// `Plugin::LAYOUT` as the plugin was compiled, for the host to check.
    pub layout: &'static TypeLayout,
    pub plugin: Plugin,
}

pub extern "C" fn no_extension(_name: Text<'_>) -> Address {
    std::ptr::null_mut()
}
