//! What Argus's libraries log goes to standard error, as plain lines.

use tracing::field::Field;
use tracing::{Event, Level, Subscriber};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::layer::{Context, Layer, SubscriberExt};

/// The stock format would let a line break in a user's text start a line of its own.
struct Remarks;

impl<S: Subscriber> Layer<S> for Remarks {
    fn on_event(&self, event: &Event<'_>, _: Context<'_, S>) {
        let mut line = String::new();
        event.record(&mut |_: &Field, value: &dyn std::fmt::Debug| line += &format!("{value:?}"));
        crate::remark(&line);
    }
}

pub(crate) fn start() {
    let own = Remarks.with_filter(Targets::new().with_target("argus", Level::INFO));
    // A program that carries this command may have a subscriber of its own.
    let _ = tracing::subscriber::set_global_default(tracing_subscriber::registry().with(own));
}
