//! Questions about many runs, on both databases.
#![allow(clippy::unwrap_used)]

mod databases;

use argus_core::{Category, Message, Part, Role, Rule, Run, Severity, Step, Timestamp, Value};
use argus_incident::{Decision, Incident, Resolution, Stage};
use argus_store::{Filter, IncidentFilter, Page, Retention, Sort, Store};

fn clean(number: u64) -> Run {
    let mut run = Run::default();
    run.summary.id = format!("run-{number}");
    run.summary.graph = "shop".to_owned();
    run.summary.started_at = Timestamp::from_micros((number + 1) * 1_000_000);
    run.summary.duration_ms = (number % 100 + 1) as f64;
    run.steps.push(Step::new("pay", Value::NULL, Value::NULL));
    run
}

fn failed(number: u64, exception: &str) -> Run {
    static RULE: Rule = Rule::new("crash", Category::Crash, "", "");
    let mut run = clean(number);
    let finding = RULE.finding(Severity::Critical, format!("Order {number} failed."));
    run.summary.detections.push(finding.at(&run.steps[0]).with_evidence("exception", exception));
    run
}

fn save(store: &Store, runs: impl IntoIterator<Item = Run>) {
    runs.into_iter().for_each(|run| drop(store.save(&run).unwrap()));
    store.catch_up().unwrap();
}

fn incidents(store: &Store) -> Vec<Incident> {
    let mut filter = IncidentFilter::default();
    filter.all = true;
    store.incidents(&filter, Page::default()).unwrap()
}

fn states(store: &Store) -> Vec<(Option<Resolution>, u64)> {
    incidents(store).iter().map(|it| (it.resolution, it.occurrences)).collect()
}

fn events(store: &Store) -> Vec<String> {
    let next = || store.next_notice(std::time::Duration::from_secs(60)).unwrap();
    std::iter::from_fn(next).map(|notice| notice.event).collect()
}

/// Every `nth` run fails.
fn traffic(numbers: std::ops::Range<u64>, nth: u64) -> impl DoubleEndedIterator<Item = Run> {
    numbers.map(move |n| if n % nth == 0 { failed(n, "KeyError") } else { clean(n) })
}

fn an_incident_ends_when_its_silence_is_a_surprise_and_comes_back(store: Store) {
    save(&store, traffic(0..200, 10));
    save(&store, (200..230).map(clean));
    assert_eq!(states(&store), [(None, 20)]);
    save(&store, (230..300).map(clean).rev());
    save(&store, traffic(0..200, 10).rev());
    assert_eq!(states(&store), [(Some(Resolution::Recovered), 20)]);
    let id = incidents(&store)[0].id.clone();
    save(&store, [failed(300, "KeyError")]);
    let [again] = &incidents(&store)[..] else { unreachable!() };
    assert_eq!((&again.id, again.stage, again.occurrences), (&id, Stage::Recommendation, 21));
    assert_eq!(events(&store), ["opened", "resolved", "regression"]);
}

fn runs_that_never_reach_its_node_do_not_end_an_incident(store: Store) {
    save(&store, (0..5).map(|n| failed(n, "KeyError")));
    save(
        &store,
        (5..50).map(clean).map(|mut run| {
            run.steps[0].node = "prepay".to_owned();
            run
        }),
    );
    assert_eq!(states(&store), [(None, 5)]);
}

fn a_run_that_turns_out_clean_leaves_its_incident(store: Store) {
    save(&store, (0..3).map(|n| failed(n, "KeyError")));
    save(&store, [clean(0)]);
    assert_eq!(states(&store), [(None, 2)]);
    save(&store, [clean(1), clean(2)]);
    assert_eq!(states(&store), []);
}

fn a_closure_holds_until_the_fault_has_ended(store: Store) {
    save(&store, traffic(0..10, 1));
    store.decide(&incidents(&store)[0].id, Decision::Close, "ada", "known").unwrap();
    save(&store, traffic(0..20, 1));
    assert_eq!(states(&store), [(Some(Resolution::Closed), 20)]);
    save(&store, traffic(20..22, 1).chain((22..60).map(clean)).chain(traffic(60..61, 1)));
    assert_eq!(states(&store), [(None, 23)]);
}

fn a_false_alarm_silences_its_own_cause(store: Store) {
    save(&store, [failed(0, "KeyError")]);
    let marked = store.mark_false_alarm("run-0", "ada", "It is meant.").unwrap();
    save(&store, (1..9).map(|n| failed(n, if n < 7 { "KeyError" } else { "ValueError" })));
    assert_eq!(states(&store), [(None, 2), (Some(Resolution::FalseAlarm), 7)]);
    assert_eq!(events(&store), ["opened"]);
    let sample = store.sample(&Filter::default(), 100).unwrap();
    assert_eq!(sample.iter().filter(|run| run.is_failing).count(), 2);
    store.decide(&marked.id, Decision::Undo, "ada", "It was not.").unwrap();
    assert_eq!(states(&store), [(None, 2), (None, 7)]);
}

fn a_false_alarm_hides_no_other_alarm_of_its_runs(store: Store) {
    save(
        &store,
        (0..4).map(|number| {
            let mut run = failed(number, "KeyError");
            let mut other = run.summary.detections[0].clone();
            other.node = Some("ship".to_owned());
            other.step = Some(1);
            run.summary.detections.extend((number > 0).then_some(other));
            run
        }),
    );
    store.mark_false_alarm("run-3", "ada", "It is meant.").unwrap();
    assert_eq!(states(&store), [(None, 3), (Some(Resolution::FalseAlarm), 4)]);
    assert_eq!(
        store.sample(&Filter::default(), 9).unwrap().iter().filter(|it| it.is_failing).count(),
        3
    );
}

fn pruning_does_not_make_a_rare_fault_look_frequent(store: Store) {
    save(&store, traffic(0..201, 20));
    let mut keep = Retention::default();
    keep.count = Some(1);
    store.prune(keep).unwrap();
    save(&store, (201..240).map(clean));
    assert_eq!(states(&store), [(None, 11)]);
}

fn a_run_with_a_wrong_clock_does_not_reorder_releases(store: Store) {
    save(
        &store,
        (0..100).map(|number| {
            let mut run = clean(number);
            run.summary.release =
                Some(if (1..50).contains(&number) { "old" } else { "new" }.into());
            run
        }),
    );
    let releases = &store.releases(&Filter::default()).unwrap()["shop"];
    assert_eq!(releases.iter().flat_map(|it| &it.group).collect::<Vec<_>>(), ["old", "new"]);
}

fn a_surge_is_told_once(store: Store) {
    save(&store, traffic(0..400, 40));
    save(&store, traffic(400..460, 2));
    save(&store, traffic(460..500, 1));
    assert_eq!(events(&store), ["opened", "surge"]);
}

fn many_new_causes_send_few_notices(store: Store) {
    save(&store, (0..200).map(|n| failed(n, &format!("Error{}", n % 100))));
    let sent = events(&store);
    assert_eq!(incidents(&store).len(), 100);
    // The test may straddle two periods.
    assert!(sent.len() <= 42 && sent.contains(&"overflow".to_owned()), "{sent:?}");
}

fn dropping_runs_changes_no_incident_and_dropping_for_size_no_rate(store: Store) {
    let long = |mut run: Run| {
        run.input = (0..900_u64)
            .map(|n| format!("{:x} ", Value::from(n).digest()))
            .collect::<String>()
            .into();
        run
    };
    save(&store, traffic(0..40, 4).map(long));
    let mut keep = Retention::default();
    keep.bytes = Some(store.size().unwrap().bytes / 2);
    assert!(store.prune(keep).unwrap() >= 20);
    let totals = |store: &Store| {
        store
            .stats(&Filter::default(), "graph")
            .unwrap()
            .iter()
            .map(|it| (it.runs, it.failed))
            .collect::<Vec<_>>()
    };
    assert_eq!(totals(&store), [(40, 10)]);
    keep.count = Some(0);
    store.prune(keep).unwrap();
    assert_eq!(totals(&store), []);
    save(&store, traffic(0..8, 4));
    assert_eq!(states(&store), [(None, 10)]);
}

fn the_sums_of_full_blocks_agree_with_the_runs(store: Store) {
    let mut every_run = Filter::default();
    every_run.since = Some(Timestamp::default());
    let agree = |runs: u64| {
        for by in ["graph", "release", "day"] {
            let [summed, read] =
                [&Filter::default(), &every_run].map(|it| store.stats(it, by).unwrap());
            assert_eq!(format!("{summed:?}"), format!("{read:?}"));
            assert_eq!(summed[0].runs, runs);
            assert!((summed[0].p95_ms - 95.0).abs() < 3.0, "{summed:?}");
        }
    };
    save(&store, traffic(0..8300, 500));
    agree(8300);
    let mut keep = Retention::default();
    keep.count = Some(8000);
    store.prune(keep).unwrap();
    save(&store, [failed(401, "ValueError")]);
    agree(8000);
}

fn a_run_that_was_saved_unindexed_is_found_as_its_latest_version(store: Store) {
    let saying = |number, text: &str| {
        let mut run = clean(number);
        run.messages.push(Message::new(Role::User, vec![Part::text(text)]));
        run
    };
    let found = |text: &str| {
        let mut filter = Filter::default();
        filter.search = Some(text.to_owned());
        store.list(&filter, Sort::Time, Page::default()).unwrap().len()
    };
    let runs: Vec<_> = (0..70).map(|number| saying(number, "anchor")).collect();
    store.save_unindexed(&runs).unwrap();
    store.save(&saying(0, "sail")).unwrap();
    assert_eq!([found("anchor"), found("sail")], [69, 1]);
    store.save_unindexed([&saying(1, "sail")]).unwrap();
    assert_eq!([found("anchor"), found("sail")], [68, 2]);
}

fn a_search_is_for_words_and_never_syntax(store: Store) {
    let texts = [
        "Refund order A-1207, please",
        "a 1207 \"quoted\" OR (not)",
        "東京の天気 Ünïcode",
        r#"{"note": "one\ncaf\u00e9"}"#,
    ];
    save(
        &store,
        texts.iter().zip(0..).map(|(text, number)| {
            let mut run = clean(number);
            run.messages.push(Message::new(Role::User, vec![Part::text(*text)]));
            run
        }),
    );
    let found = |text: &str| {
        let mut filter = Filter::default();
        filter.search = Some(text.to_owned());
        let runs = store.list(&filter, Sort::Time, Page::default()).unwrap();
        runs.iter().map(|run| &run.id[4..]).collect::<String>()
    };
    let expected = [
        ("PLEASE refund", "0"),
        ("1207", "10"),
        ("a-1207", "0"),
        ("refund OR quoted", ""),
        ("\"quoted", "1"),
        ("NOT", "1"),
        ("ref*", ""),
        ("'; DROP TABLE runs; --", ""),
        ("%", ""),
        ("東京", "2"),
        ("京東", ""),
        ("üNÏCODE", "2"),
        ("café", "3"),
        ("\0 refund", "0"),
    ];
    assert_eq!(
        expected.map(|(text, _)| (text, found(text))),
        expected.map(|(text, ids)| (text, ids.to_owned()))
    );
}

on_both! {
    an_incident_ends_when_its_silence_is_a_surprise_and_comes_back
    runs_that_never_reach_its_node_do_not_end_an_incident
    a_run_that_turns_out_clean_leaves_its_incident
    a_closure_holds_until_the_fault_has_ended
    a_false_alarm_silences_its_own_cause
    a_false_alarm_hides_no_other_alarm_of_its_runs
    pruning_does_not_make_a_rare_fault_look_frequent
    a_run_with_a_wrong_clock_does_not_reorder_releases
    a_surge_is_told_once
    many_new_causes_send_few_notices
    dropping_runs_changes_no_incident_and_dropping_for_size_no_rate
    the_sums_of_full_blocks_agree_with_the_runs
    a_search_is_for_words_and_never_syntax
    a_run_that_was_saved_unindexed_is_found_as_its_latest_version
}
