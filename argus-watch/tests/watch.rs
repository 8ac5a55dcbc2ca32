//! Recording without Python.
#![allow(clippy::unwrap_used)]

use argus_core::{Ending, Failure, Run, Status, Step, Timestamp, Value};
use argus_watch::{Options, Watch};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn record(options: Options, steps: impl IntoIterator<Item = Step>) -> Run {
    let mut recording = Watch::new(options).unwrap().start(Run::default());
    steps.into_iter().for_each(|step| recording.record(step, Timestamp::default()));
    recording.finish(Ending::new(Status::Completed), Timestamp::default())
}

#[test]
fn an_error_that_the_run_carries_on_with_is_traced_to_its_step() {
    let state: Value = serde_json::from_str(r#"{"quote": {"error": "timeout"}}"#).unwrap();
    let advice = Value::map([("advice", "Buy now.".into())]);
    let run = record(
        Options::default(),
        [Step::new("fetch", Value::NULL, state.clone()), Step::new("advise", state, advice)],
    );

    let forensics = run.summary.forensics.unwrap();
    assert_eq!(forensics.root_cause.field.as_deref(), Some("quote.error"));
    assert_eq!(
        forensics.chain.iter().filter_map(|link| link.node.as_deref()).collect::<Vec<_>>(),
        ["fetch", "advise"]
    );
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 200, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_secret_survives_no_cut_and_no_company(
        secret in "Qz[a-z0-9é €\"=:.]{6,30}Zq",
        before in "(Error: |\\{\"|\\[|I can't |)[a-p é€….=:'\"\\[\\{]{0,120}",
        after in "[a-p é€….=:'\"]{0,60}",
        max_field_size in 1..200_u64,
    ) {
        let mut options = Options::default();
        options.redact_keys = vec!["pin".into()];
        options.max_field_size = max_field_size;
        options.strict = true;
        let text = format!("{before}{secret}{after}");
        let update = Value::map([("answer", text.as_str().into()), ("error", text.as_str().into())]);
        let mut last = Step::new("b", Value::map([("user", Value::map([("PIN", secret.as_str().into())]))]), Value::NULL);
        last.error = Some(Failure::new("ValueError", &text));

        let written = serde_json::to_string(&record(options, [Step::new("a", Value::NULL, update), last]))?;
        let start: String = secret.chars().take(4).collect();
        prop_assert!(!written.contains(start.trim_end()) || start.trim_end().len() < 4, "{written}");
        prop_assert!(!written.contains("Zq"), "{written}");
    }
}
