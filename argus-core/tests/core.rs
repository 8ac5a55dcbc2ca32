//! Values and the finding log.

use argus_core::{Category, FindingLog, Fingerprint, Rule, Severity, Sink, Step, Subject, Value};
use argus_core::{Piece, excerpt, printable};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn values() -> impl Strategy<Value = Value> {
    let leaf = prop_oneof![
        Just(Value::NULL),
        any::<bool>().prop_map(Value::from),
        any::<i64>().prop_map(Value::from),
        (-1e9..1e9).prop_map(Value::from),
        ".{0,20}".prop_map(Value::from),
    ];
    leaf.prop_recursive(3, 200, 70, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..70).prop_map(Value::list),
            prop::collection::btree_map(".{0,4}", inner, 0..40).prop_map(Value::map),
        ]
    })
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_copy_through_json_is_equal_and_has_the_same_digest(value in values()) {
        let copy: Value = serde_json::from_str(&serde_json::to_string(&value)?)?;
        prop_assert_eq!(copy.digest(), value.digest());
        prop_assert_eq!(copy, value);
    }

    #[test]
    fn a_list_that_shares_with_another_keeps_its_own_items(old in 0..200_i64, new in 0..200_i64, changed in 0..200_i64) {
        let earlier = Value::list((0..old).map(Value::from));
        let items: Vec<Value> = (0..new).map(|n| if n == changed { -1 } else { n }.into()).collect();
        prop_assert!(Value::list_after(&earlier, items.clone()).items().eq(&items));
    }

    #[test]
    fn each_version_of_a_text_keeps_its_content_and_digest(start in "[aé☃ ]{600,900}", edits in prop::collection::vec((0..2000_usize, 0..40_usize, "[aèé☃☄]{0,60}"), 1..12)) {
        let mut text = start.repeat(2);
        let mut earlier = Value::NULL;
        for (at, removed, added) in edits {
            text.replace_range(text.floor_char_boundary(at)..text.floor_char_boundary(at + removed), &added);
            let plain = Value::from(&*text);
            let version = plain.clone().after(&earlier).at_rest();
            prop_assert_eq!(version.digest(), plain.digest());
            prop_assert_eq!(version.read(), plain.read());
            for span in version.spans_since(&earlier) {
                let was = span.earlier().and_then(|range| earlier.read_part(range));
                prop_assert!(was.is_none_or(|was| was == text[span.range]));
            }
            earlier = version;
        }
    }

    #[test]
    fn each_version_of_a_list_keeps_its_items(edits in prop::collection::vec((0..400_usize, 0..50_usize, prop::collection::vec(0..9_i64, 0..90)), 1..20)) {
        let mut items = Vec::<Value>::new();
        let mut list = Value::NULL;
        for (at, removed, added) in edits {
            items.splice(at.min(items.len())..items.len().min(at + removed), added.into_iter().map(Value::from));
            list = Value::list_after(&list, items.clone());
            prop_assert!(list.items().eq(&items) && list.items().rev().eq(items.iter().rev()));
        }
    }

    #[test]
    fn an_excerpt_is_one_short_line_and_printable_text_has_no_controls(text in "(?s).{0,60}", limit in 0..40_usize) {
        let short = excerpt(&text, limit);
        prop_assert!(short.chars().count() <= limit + 1 && !short.contains('\n'));
        prop_assert!(!printable(&text).contains(char::is_control));
    }
}

#[test]
fn an_edit_that_does_not_fit_gives_nothing() {
    let text = Value::from("né");
    assert_eq!(text.edited([Piece::Kept(1..3), Piece::New("e".into())]), Some("ée".into()));
    for piece in [Piece::Kept(0..2), Piece::Kept(0..4), Piece::New(Value::list([]))] {
        assert_eq!(text.edited([piece]), None);
    }
}

static RULE: Rule = Rule::new("demo", Category::Custom, "", "");

fn at(index: u32, severity: Severity) -> argus_core::Finding {
    let mut step = Step::new("node", Value::NULL, Value::NULL);
    step.index = index;
    RULE.finding(severity, format!("step {index}")).at(&step)
}

#[test]
fn notes_cannot_crowd_out_an_alarm_and_a_cleared_alarm_is_a_note() {
    let mut log = FindingLog::default();
    (0..500).for_each(|index| log.raise(at(index, Severity::Info)));
    log.raise(at(900, Severity::Warning));
    log.raise(at(900, Severity::Critical));
    assert_eq!(log.findings().len(), 101);
    assert_eq!(log.findings()[100].severity, Severity::Critical);

    log.clear(&at(900, Severity::Critical));
    assert!(log.findings().iter().all(|finding| !finding.fires()));
}

#[test]
fn a_fingerprint_ignores_the_step_and_not_the_subject() {
    let of = |graph, index| Fingerprint::of(&Subject::graph(graph), &at(index, Severity::Warning));
    assert_eq!(of("a", 1), of("a", 2));
    assert_ne!(of("a", 1), of("b", 1));
}
