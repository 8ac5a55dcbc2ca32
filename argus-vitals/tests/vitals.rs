//! Properties of the rules, and the rules as a detector.

use argus_core::{Detector, FindingLog, Severity, Signal, Subject, Timestamp};
use argus_vitals::{Alarm, Monitor, Vitals, VitalsDetector};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn any_count() -> impl Strategy<Value = u64> {
    prop_oneof![0..20_u64, any::<u64>(), Just(u64::MAX)]
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn valid_signals_are_always_judged(
        rows in prop::collection::vec((any_count(), 0.0..=1.0, any_count(), any_count(), any_count(), "[a-c é]{0,20}"), 0..80),
    ) {
        let mut monitor = Monitor::default();
        for (findings, coverage, tokens, errors, sources, text) in rows {
            let mut vitals = Vitals::new(findings, coverage, tokens, errors);
            vitals.sources_count = sources;
            vitals.unverified_sources_count = sources;
            vitals.output_text = Some(text);
            let metrics = monitor.step(&vitals)?.metrics;
            prop_assert!((metrics.cv_coverage + metrics.dm_coverage + metrics.dm_findings).is_finite());
        }
    }

    #[test]
    fn scaling_tokens_changes_no_verdict(
        changes in prop::collection::vec((0..2_u64, 0..2_u32, prop_oneof![0..4_i64, 0..40_i64, -9..1_i64]), 0..80),
        scale in 2..100_000_u64,
    ) {
        let mut plain = Monitor::default();
        let mut scaled = Monitor::default();
        let mut findings = 0;
        let mut covered = 0;
        let mut tokens = 0_u64;
        for (found, gained, spent) in changes {
            findings += found * u64::from(gained);
            covered += gained * found as u32;
            tokens = tokens.saturating_add_signed(spent);
            let verdict = |monitor: &mut Monitor, tokens| {
                let reading = monitor.step(&Vitals::new(findings, f64::from(covered) / 100.0, tokens, 0));
                reading.map(|reading| (reading.health, reading.alarms.iter().map(Alarm::trigger).collect::<Vec<_>>()))
            };
            prop_assert_eq!(verdict(&mut plain, tokens)?, verdict(&mut scaled, tokens * scale)?);
        }
    }
}

#[test]
fn the_detector_raises_once_and_clears() {
    let mut probe = VitalsDetector::default().start(&Subject::new("Mission", "survey"));
    let mut log = FindingLog::default();
    let mut loops_after = |findings, step: u64| {
        let vitals = Vitals::new(findings, 0.4, step * 100, 0);
        probe.observe(Timestamp::default(), Signal::Vitals(&vitals), &mut log);
        let loops = log.findings().iter().filter(|finding| finding.kind == "vitals_loop");
        loops.map(|finding| (finding.step, finding.severity)).collect::<Vec<_>>()
    };
    let standing = (1..=9).map(|step| loops_after(3, step)).last();
    assert_eq!(standing, Some(vec![(Some(5), Severity::Critical)]));
    assert_eq!(loops_after(4, 10), [(Some(5), Severity::Info)]);
}
