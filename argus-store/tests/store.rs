//! The store, on real files and on the PostgreSQL that `ARGUS_TEST_POSTGRES` names.
#![allow(clippy::unwrap_used)]

mod databases;

use std::time::{Duration, SystemTime};

use argus_core::{Category, Rule, Run, Severity, Status, Step, Subject, Timestamp, Value};
use argus_incident::{Decision, Fault, Report};
use argus_store::{Filter, Page, Retention, Sort, Store, StoreError};
use databases::store;

/// Text that does not compress.
fn noise(seed: u64, words: u64) -> Value {
    (0..words)
        .map(|n| format!("{:016x}", Value::from(seed << 32 | n).digest()))
        .collect::<String>()
        .into()
}

fn run(id: &str, second: u64, input: Value) -> Run {
    let mut run = Run::default();
    run.summary.id = id.to_owned();
    run.summary.started_at = Timestamp::from_micros(second * 1_000_000);
    run.input = input;
    run
}

fn a_growing_history_comes_back_whole_and_is_stored_once(store: Store) {
    let mut saved =
        run("a", 1, Value::list([Value::placeholder("generator"), 0.5.into(), 1.0.into()]));
    let mut history = Value::list([]);
    for turn in 0..300 {
        let message =
            Value::map([("content", noise(turn, 10))]).with_class(Some("chat:Message".into()));
        let state = Value::map([("messages", history.clone())]);
        saved.steps.push(Step::new("speak", state, Value::map([("messages", message.clone())])));
        history = Value::list_after(&history, history.items().cloned().chain([message]).collect());
    }
    store.save(&saved).unwrap();
    let loaded = store.load("a").unwrap();

    assert_eq!(loaded.input, saved.input);
    assert!(
        loaded
            .steps
            .iter()
            .map(|s| (&s.input, &s.update))
            .eq(saved.steps.iter().map(|s| (&s.input, &s.update)))
    );
    assert_eq!(loaded.steps[299].update.get("messages").unwrap().class(), Some("chat:Message"));
    assert!(store.size().unwrap().bytes < 300 * 160);
}

fn an_id_is_exact_a_unique_prefix_or_last(store: Store) {
    for (id, second) in [("ab", 1), ("abc1", 3), ("abd%", 2)] {
        store.save(&run(id, second, Value::NULL)).unwrap();
    }
    let found = |id| store.load(id).map(|run| run.summary.id);
    assert_eq!(found("ab").unwrap(), "ab");
    assert_eq!(found("ABC").unwrap(), "abc1");
    assert_eq!(found("last").unwrap(), "abc1");
    assert!(matches!(found("a"), Err(StoreError::Ambiguous { .. })));
    assert!(matches!(found("a%"), Err(StoreError::NotFound { .. })));
}

fn the_newest_runs_are_kept_within_the_size(store: Store) {
    for second in 0..60 {
        store.save(&run(&second.to_string(), second, noise(second, 1000))).unwrap();
        store.keep_to_size(Some(200_000)).unwrap();
    }
    let kept = store.list(&Filter::default(), Sort::Time, Page::default()).unwrap();
    assert!(store.size().unwrap().bytes <= 200_000 && kept.len() > 10);
    assert!(kept.iter().zip((0..60).rev()).all(|(run, second)| run.id == second.to_string()));
}

fn failed(id: &str, second: u64, node: &str) -> Run {
    static RULE: Rule = Rule::new("crash", Category::Crash, "", "");
    let mut run = run(id, second, noise(second, 1000));
    run.summary.detections.push(RULE.finding(Severity::Critical, "It raised."));
    run.summary.detections[0].node = Some(node.to_owned());
    run
}

fn ids(store: &Store, last_job: bool) -> Vec<String> {
    let mut filter = Filter::default();
    filter.last_job = last_job;
    store
        .list(&filter, Sort::Time, Page::default())
        .unwrap()
        .into_iter()
        .map(|run| run.id)
        .collect()
}

fn clean_runs_go_first_and_an_open_incident_keeps_its_examples(store: Store) {
    for second in 0..7 {
        store.save(&failed(&format!("rare{second}"), second, "rare")).unwrap();
    }
    for second in 10..30 {
        store.save(&run(&format!("clean{second}"), second, noise(second, 1000))).unwrap();
        store.save(&failed(&format!("common{second}"), second, "common")).unwrap();
    }
    let mut keep = Retention::default();
    keep.bytes = Some(store.size().unwrap().bytes * 2 / 3);
    store.prune(keep).unwrap();
    assert_eq!(ids(&store, false).iter().filter(|id| !id.starts_with("clean")).count(), 27);

    keep.bytes = Some(1);
    store.prune(keep).unwrap();
    let common = (25..30).rev().map(|second| format!("common{second}"));
    let rare = (2..7).rev().map(|second| format!("rare{second}"));
    assert_eq!(ids(&store, false), common.chain(rare).collect::<Vec<_>>());
}

fn the_size_that_was_named_is_remembered(store: Store) {
    assert_eq!(store.size_limit(Some(10 << 30)).unwrap(), Some(10 << 30));
    assert_eq!(store.size_limit(None).unwrap(), Some(10 << 30));
    assert_eq!(store.size_limit(Some(5000)).unwrap(), Some(5000));
}

fn another_run_under_the_same_id_gets_its_own(store: Store) {
    assert_eq!(store.save(&failed("order", 1, "pay")).unwrap(), "order");
    let retry = run("order", 2, Value::NULL);
    let own = store.save(&retry).unwrap();
    assert_eq!(store.save(&retry).unwrap(), own);
    assert_eq!(ids(&store, false), [&own, "order"]);
    assert!(store.load("order").unwrap().summary.is_failing());
}

fn a_part_of_a_run_does_not_replace_more_of_it(store: Store) {
    let stored = |change: &dyn Fn(&mut Run)| {
        let mut run = run("a", 1, Value::NULL);
        change(&mut run);
        store.save(&run).unwrap();
        store.load("a").unwrap().summary
    };
    assert_eq!(stored(&|run| run.summary.status = Status::Cancelled).status, Status::Cancelled);
    assert_eq!(stored(&|run| run.summary.status = Status::Failed).status, Status::Failed);
    assert_eq!(stored(&|run| run.summary.status = Status::Cancelled).status, Status::Failed);
    for (read, kept) in [(4, 4), (2, 4), (6, 6)] {
        let mut imported = run("a", 2, Value::NULL);
        imported.summary.imported_size = Some(read);
        let id = store.save(&imported).unwrap();
        assert_eq!(store.load(&id).unwrap().summary.imported_size, Some(kept));
        assert_eq!(store.load("a").unwrap().summary.status, Status::Failed);
    }
}

fn the_last_job_is_the_one_that_stored_last(store: Store) {
    let save = |id: &str, second, job: Option<&str>| {
        let mut run = run(id, second, Value::NULL);
        run.summary.job = job.map(str::to_owned);
        store.save(&argus_store::unpack(&argus_store::pack(&run).unwrap()).unwrap()).unwrap();
        ids(&store, true)
    };
    assert_eq!(save("today", 900, Some("first")), ["today"]);
    assert_eq!(save("earlier", 2, Some("second")), ["earlier"]);
    assert_eq!(save("earliest", 1, Some("second")), ["earlier", "earliest"]);
    assert_eq!(save("alone", 3, None), ["alone"]);
}

fn runs_are_searched_counted_and_aged(store: Store) {
    for (id, second) in [("old", 1), ("50%\0", 2), ("new", 3)] {
        store.save(&run(id, second, Value::NULL)).unwrap();
    }
    let mut filter = Filter::default();
    let mut keep = Retention::default();
    filter.search = Some("50%".to_owned());
    keep.since = Some(Timestamp::from_micros(2_000_000));
    assert_eq!(store.list(&filter, Sort::Time, Page::default()).unwrap().len(), 1);
    assert_eq!((store.prune(keep).unwrap(), store.size().unwrap().runs), (1, 2));
    let century = store
        .overview(Duration::from_secs(100 * 365 * 86_400), 1, std::time::SystemTime::now().into())
        .unwrap();
    assert_eq!(century.periods[0].runs, 2);
    store.compact().unwrap();
}

fn a_decision_is_stored_with_its_record_and_its_notice(store: Store) {
    let mut report = Report::default();
    report.cluster_id = "id".to_owned();
    report.at = SystemTime::now().into();
    report.faults.push(Fault::new(
        "key",
        Subject::object("prod", None, "Node", "a"),
        Default::default(),
    ));
    (0..2).for_each(|_| drop(store.report(&report).unwrap()));
    let [incident] = &store.incidents(&Default::default(), Page::default()).unwrap()[..] else {
        unreachable!()
    };
    assert!(store.decide(&incident.id, Decision::Close, "ada", " ").is_err());
    store.decide(&incident.id, Decision::Close, "ada", "known").unwrap();
    assert_eq!(store.audit(0, Page::default()).unwrap().len(), 1);
    assert_eq!(
        std::iter::from_fn(|| store.next_notice(Duration::from_secs(60)).unwrap()).count(),
        2
    );
    assert_eq!(
        [(); 2].map(|()| store.lease("job", Duration::from_secs(60)).unwrap()),
        [true, false]
    );
    let question = store.ask("id", "get".to_owned(), Default::default()).unwrap();
    report
        .answers
        .insert(store.report(&report).unwrap().questions[0].id.clone(), "reply".to_owned());
    store.report(&report).unwrap();
    assert_eq!(store.take_reply(&question).unwrap().as_deref(), Some("reply"));
    store.tidy().unwrap();
}

on_both! {
    a_growing_history_comes_back_whole_and_is_stored_once
    an_id_is_exact_a_unique_prefix_or_last
    the_newest_runs_are_kept_within_the_size
    clean_runs_go_first_and_an_open_incident_keeps_its_examples
    the_size_that_was_named_is_remembered
    another_run_under_the_same_id_gets_its_own
    a_part_of_a_run_does_not_replace_more_of_it
    the_last_job_is_the_one_that_stored_last
    runs_are_searched_counted_and_aged
    a_decision_is_stored_with_its_record_and_its_notice
}

#[test]
fn a_newer_store_is_refused_untouched() {
    let (_folder, place, store) = store();
    drop(store);
    let file = format!("{place}/argus.db");
    rusqlite::Connection::open(&file).unwrap().pragma_update(None, "user_version", 999).unwrap();
    let before = std::fs::read(&file).unwrap();

    assert!(matches!(Store::open(&place), Err(StoreError::TooNew { found: 999, .. })));
    assert_eq!(std::fs::read(&file).unwrap(), before);
}

#[test]
fn damage_is_an_error_that_says_what_to_do() {
    let (_folder, place, store) = store();
    store.save(&run("a", 1, Value::NULL)).unwrap();
    let file = format!("{place}/argus.db");
    rusqlite::Connection::open(&file).unwrap().execute("UPDATE runs SET body = x'00'", []).unwrap();
    assert!(matches!(store.load("a"), Err(StoreError::Damaged { .. })));

    drop(store);
    std::fs::write(&file, "not a database, though long enough to have been one").unwrap();
    assert!(Store::open(&place).err().unwrap().to_string().contains("move the folder aside"));
}

#[test]
fn a_damaged_row_hides_no_other_and_is_found() {
    let (_folder, place, store) = store();
    for (second, node) in [(1, "pay"), (2, "pay"), (3, "ship"), (4, "ship")] {
        store.save(&failed(&second.to_string(), second, node)).unwrap();
    }
    store.catch_up().unwrap();
    assert!(store.damage().unwrap().is_empty());
    let damage =
        "UPDATE runs SET summary = '{' WHERE id = '1'; UPDATE runs SET body = x'00' WHERE id = '2';
                  UPDATE incidents SET body = '' WHERE id = (SELECT min(id) FROM incidents)";
    rusqlite::Connection::open(format!("{place}/argus.db")).unwrap().execute_batch(damage).unwrap();

    let runs = store.list(&Filter::default(), Sort::Time, Page::default()).unwrap();
    assert_eq!((runs.len(), runs[3].status), (4, Status::Unknown));
    assert_eq!(store.incidents(&Default::default(), Page::default()).unwrap().len(), 1);
    assert_eq!(store.damage().unwrap().len(), 3);
}

#[test]
fn an_emptied_database_is_refused_and_a_deleted_one_is_made_again() {
    let (_folder, place, store) = store();
    drop(store);
    let file = format!("{place}/argus.db");
    std::fs::write(&file, "").unwrap();
    assert!(Store::open(&place).err().unwrap().to_string().contains("cut to 0 bytes"));
    std::fs::remove_file(&file).unwrap();
    assert_eq!(Store::open(&place).unwrap().size().unwrap().runs, 0);
}
