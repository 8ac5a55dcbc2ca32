//! An Argus plugin. Build it with `cargo build --release`, and try it with `argus plugin check`.

use argus_plugin::{Category, Detector, Probe, Rule, Severity, Signal, Signals, Subject, probe};
use serde::Deserialize;

argus_plugin::export!(|options: LargeAmount| options);

static RULES: [Rule; 1] = [Rule::new(
    "large_amount",
    Category::Custom,
    "A tool is called with a large amount",
    "Fires on a call whose `amount` is over `limit`. Have a person confirm such a call.",
)];

/// Its fields are this plugin's entry under `plugin_options` in argus.yaml.
#[derive(Deserialize)]
#[serde(default, deny_unknown_fields)]
struct LargeAmount {
    limit: f64,
}

impl Default for LargeAmount {
    fn default() -> Self {
        Self { limit: 1000.0 }
    }
}

impl Detector for LargeAmount {
    fn rules(&self) -> &[Rule] {
        &RULES
    }

    /// Add to this for each other signal that the probe reads.
    fn wants(&self) -> Signals {
        Signals::CALL
    }

    /// Called once for each run or cluster object. What the closure captures is its state.
    fn start(&self, _subject: &Subject) -> Box<dyn Probe> {
        let limit = self.limit;
        probe(move |_now, signal, sink| {
            let Signal::Call(call) = signal else { return };
            if let Some(amount) = call.arguments.at("amount").as_f64().filter(|it| *it > limit) {
                let message = format!("`{}` was called with the amount {amount}.", call.name);
                sink.raise(RULES[0].finding(Severity::Warning, message).on_call(call));
            }
        })
    }
}

#[cfg(test)]
mod tests {
    use argus_plugin::Trial;

    use super::*;

    #[test]
    fn only_a_large_amount_fires() {
        Trial::new(&LargeAmount { limit: 100.0 })
            .user("Refund my two orders.")
            .tool("refund", r#"{"amount": 49}"#, r#"{"ok": true}"#)
            .assert_alarms(&[])
            .tool("refund", r#"{"amount": 4900}"#, r#"{"ok": true}"#)
            .reply("Both are refunded.")
            .assert_alarms(&["large_amount"]);
    }
}
