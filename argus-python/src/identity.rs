//! The ids that this process gives to its runs and to their job.

use std::sync::{LazyLock, Mutex, PoisonError};
use std::time::SystemTime;

use argus_core::{Timestamp, Value};
use rustc_hash::FxHashSet;

/// Past this many, a reused id is left to the store, which notices it too.
const MOST_REMEMBERED: usize = 100_000;

/// Workers that are forked after its first use share it.
pub(crate) static JOB: LazyLock<String> = LazyLock::new(|| {
    let named = std::env::var("ARGUS_JOB").ok().filter(|job| !job.is_empty());
    let now = Timestamp::from(SystemTime::now());
    named.unwrap_or_else(|| format!("{:x}-{:x}", now.micros(), std::process::id()))
});

/// The caller's `id`, unless an earlier run had it. The trace then has the id that is stored.
#[pyo3::pyfunction]
pub(crate) fn unused_id(id: String) -> String {
    static USED: LazyLock<Mutex<FxHashSet<u64>>> = LazyLock::new(Mutex::default);
    let mut used = USED.lock().unwrap_or_else(PoisonError::into_inner);
    if used.len() == MOST_REMEMBERED {
        used.clear();
    }
    let is_new = used.insert(Value::from(&*id).digest());
    if is_new { id } else { format!("{id}-{:x}", Timestamp::from(SystemTime::now()).micros()) }
}
