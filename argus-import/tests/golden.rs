//! Spans that a release left waiting in a store still make their run.
#![allow(clippy::unwrap_used)]

use argus_import::Trace;
use argus_watch::Watch;

fn verdict(trace: &Trace) -> (Vec<String>, Option<String>, u64) {
    let run = Watch::new(Default::default()).unwrap().analyse(trace.transcript("a").unwrap());
    let alarms = run.summary.alarms().map(|alarm| alarm.kind.to_string()).collect();
    (alarms, run.summary.forensics.unwrap().root_cause.source_id, run.summary.usage.input_tokens)
}

#[test]
fn waiting_spans_of_format_1_are_read_and_survive_being_stored_again() {
    let expected = (vec!["crash".to_owned()], Some("0000000000000003".to_owned()), 100);
    let mut old = Trace::default();
    let mut again = Trace::default();
    old.add_encoded(include_bytes!("golden/spans-1.json")).unwrap();
    assert_eq!(verdict(&old), expected);
    again.add_encoded(&old.encode().unwrap()).unwrap();
    assert_eq!(verdict(&again), expected);
}

#[test]
fn waiting_spans_of_a_later_release_are_refused() {
    let later = br#"{"version": 99, "messages": [], "spans": []}"#;
    assert!(Trace::default().add_encoded(later).unwrap_err().to_string().contains("later release"));
}
