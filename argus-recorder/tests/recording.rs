//! What a program in Rust gets stored, with the least that it can say.
#![allow(clippy::unwrap_used, reason = "tests")]

use argus_recorder::argus_core::{
    Detector, Ending, Linked, Probe, Rule, Severity, Status, Step, Subject, Timestamp, Value,
};
use argus_recorder::argus_store::Store;
use argus_recorder::argus_watch::Watch;
use argus_recorder::{AgentRun, Options, Recorder, Run};
use serde_json::json;

fn options(folder: &tempfile::TempDir) -> Options {
    let mut options = Options::default();
    options.store = folder.path().join("runs").to_string_lossy().into_owned();
    options
}

fn looping(recorder: &Recorder) -> AgentRun {
    let mut run = recorder.start("it");
    let mut messages = vec![json!({"role": "user", "content": "Find it."})];
    for id in ["a", "b", "c", "d"] {
        let asks = json!([{"type": "tool_use", "id": id, "name": "find", "input": {"what": "it"}}]);
        let reply = json!({"type": "message", "role": "assistant", "content": asks, "stop_reason": "tool_use"});
        run.model(&json!({"model": "small", "system": "Be brief.", "messages": messages}), &reply);
        run.tool("find", &json!({"what": "it"}), "It is in the shed.");
        let result =
            json!([{"type": "tool_result", "tool_use_id": id, "content": "It is in the shed."}]);
        messages.extend([
            json!({"role": "assistant", "content": asks}),
            json!({"role": "user", "content": result}),
        ]);
    }
    run
}

#[test]
fn findings_come_as_it_goes_and_every_run_is_stored() {
    let folder = tempfile::tempdir().unwrap();
    let recorder = Recorder::with(options(&folder), &[]).unwrap();
    let run = looping(&recorder);
    assert_eq!(run.findings()[0].kind, "repeated_call");
    assert_eq!(run.finish().wait().unwrap().summary.usage.tool_calls, 4);
    drop((looping(&recorder).finish(), looping(&recorder), recorder));
    assert_eq!(Store::open(&options(&folder).store).unwrap().size().unwrap().runs, 3);
}

#[test]
fn the_options_that_turn_it_off_count() {
    let folder = tempfile::tempdir().unwrap();
    for enabled in [true, false] {
        let mut options = options(&folder);
        options.enabled = enabled;
        options.persist_state = !enabled;
        let run = looping(&Recorder::with(options, &[]).unwrap()).finish().wait().unwrap();
        assert_eq!(run.summary.is_failing(), enabled);
    }
    assert_eq!(folder.path().read_dir().unwrap().count(), 0);
}

#[test]
fn steps_need_no_numbers_ids_or_start_times() {
    let watch = Watch::new(Options::default()).unwrap();
    let now = Timestamp::from_micros(1 << 50);
    let quote = Value::from(json!({"quote": {"error": "connection refused"}}));
    let mut recording = watch.start(Run::default());
    let mut fetch = Step::new("fetch", Value::NULL, quote.clone());
    fetch.duration_ms = 250.0;
    recording.record(fetch, now);
    let advice = recording.begin_step(Step::new(
        "advise",
        quote,
        json!({"answer": "Buy now, the price is low."}).into(),
    ));
    recording.end_step(advice, Status::Completed, now);
    let run = recording.finish(Ending::new(Status::Completed), now);
    assert_eq!(
        [run.steps[0].duration_ms, run.steps[1].duration_ms, run.summary.duration_ms],
        [250.0, 0.0, 250.0]
    );
    assert_eq!(
        (run.summary.id.len(), run.summary.detections[0].severity),
        (32, Severity::Critical)
    );
}

#[test]
fn a_run_whose_last_call_of_the_model_failed_is_not_clean() {
    let folder = tempfile::tempdir().unwrap();
    let mut run = Recorder::with(options(&folder), &[]).unwrap().start("it");
    let request = r#"{"model": "small", "messages": [{"role": "user", "content": "Go."}]}"#;
    run.model(&request, &r#"{"type": "error", "error": {"type": "busy", "message": "Later."}}"#);
    let run = run.finish().wait().unwrap();
    assert!(run.summary.is_failing() && run.summary.unread.is_empty());
    assert_eq!(run.error.unwrap().class, "busy");
}

#[test]
#[allow(clippy::panic, reason = "it is what is tested")]
fn a_linked_plugin_that_panics_leaves_the_agent_running() {
    struct Fragile;

    impl Detector for Fragile {
        fn rules(&self) -> &[Rule] {
            &[]
        }

        fn start(&self, _: &Subject) -> Box<dyn Probe> {
            argus_recorder::argus_core::probe(|_, _, _| panic!("broken"))
        }
    }

    let plugin = Linked { name: "fragile", version: "1", create: |_| Ok(vec![Box::new(Fragile)]) };
    let folder = tempfile::tempdir().unwrap();
    let run = looping(&Recorder::with(options(&folder), &[plugin]).unwrap());
    let kinds: Vec<_> = run.findings().iter().map(|it| &*it.kind).collect();
    assert_eq!(kinds, ["fragile/panicked", "repeated_call"]);
}
