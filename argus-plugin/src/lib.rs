//! Ships a detector as a shared library that Argus loads, whichever compiler built either side.
//!
//! Implement [`Detector`] as the built-in rules do, and name its constructor in [`export!`]:
//!
//! ```
//! use argus_plugin::{Category, Detector, Probe, Rule, Severity, Signal, Subject, Trial, probe};
//!
//! static RULES: [Rule; 1] = [Rule::new("idle", Category::Custom, "A node returns nothing", "")];
//!
//! struct Idle;
//!
//! impl Detector for Idle {
//!     fn rules(&self) -> &[Rule] {
//!         &RULES
//!     }
//!
//!     fn start(&self, _subject: &Subject) -> Box<dyn Probe> {
//!         probe(|_now, signal, sink| match signal {
//!             Signal::Step(step) if step.update.is_empty() => {
//!                 sink.raise(RULES[0].finding(Severity::Warning, "Nothing came back.").at(step));
//!             }
//!             _ => {}
//!         })
//!     }
//! }
//!
//! argus_plugin::export!(|| Idle);
//!
//! Trial::new(&Idle).step("plan", "{}", "{}").assert_alarms(&["idle"]);
//! ```
//!
//! With the `host` feature, `Plugin::load` opens such a library. It is native code, and has every
//! right that the host has.

#[doc(hidden)]
pub mod abi;
#[doc(hidden)]
pub mod guest;
#[cfg(feature = "host")]
mod host;
mod trial;
pub mod workload;

pub use argus_core::*;
#[cfg(feature = "host")]
pub use host::{Plugin, PluginError};
pub use trial::Trial;

/// Makes a crate a plugin, named after its package. List a constructor for each detector.
///
/// Built as a `cdylib` it can be loaded. As a dependency it can be linked, by the constant `PLUGIN`
/// that this defines. A constructor takes nothing, or any type that serde can read from the
/// plugin's entry under `plugin_options` in `argus.yaml`.
#[macro_export]
macro_rules! export {
    ($($constructor:expr),+ $(,)?) => {
        /// This plugin, for a program that links it.
        pub const PLUGIN: $crate::Linked = $crate::Linked {
            name: env!("CARGO_PKG_NAME"),
            version: env!("CARGO_PKG_VERSION"),
            create: |options| Ok(vec![$($crate::guest::Constructor::construct($constructor, options)?),+]),
        };

        const _: () = {
            #[cfg(panic = "abort")]
            compile_error!("a panic would end the host; remove `panic = \"abort\"` from the profile");

            extern "C" fn create(options: $crate::abi::Text<'_>, reply: $crate::abi::Reply) -> $crate::abi::Address {
                $crate::guest::create(options, reply, &PLUGIN)
            }

            #[unsafe(export_name = concat!("argus_plugin_abi_", env!("CARGO_CRATE_NAME")))]
            static ABI: u32 = $crate::abi::VERSION;

            #[unsafe(export_name = concat!("argus_plugin_entry_", env!("CARGO_CRATE_NAME")))]
            extern "C" fn entry() -> $crate::abi::Entry {
                $crate::guest::entry(PLUGIN.name, create)
            }
        };
    };
}
