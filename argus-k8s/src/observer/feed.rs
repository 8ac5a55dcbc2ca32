//! Where objects, logs and the time come from.

use argus_core::{Subject, Timestamp};

use crate::Cluster;
use crate::cache::Watches;
use crate::files::Dump;

pub(crate) enum Feed {
    Live(Box<Cluster>, Watches),
    Files(Box<Dump>),
}

impl Feed {
    pub(crate) fn now(&self) -> Timestamp {
        match self {
            Feed::Live(..) => crate::now(),
            Feed::Files(dump) => dump.taken_at,
        }
    }

    /// The end of a container's log, not redacted, or why it cannot be had.
    pub(crate) async fn log(
        &self,
        pod: &Subject,
        container: &str,
        is_previous: bool,
    ) -> Result<String, String> {
        match self {
            Feed::Live(cluster, _) => cluster.log(pod, container, is_previous).await,
            Feed::Files(dump) => {
                dump.log(pod, container).ok_or("it is not in the files".to_owned())
            }
        }
    }
}
