//! `cargo bench -p argus-benches`. Each figure is per step, or per byte of new text.
#![allow(clippy::unwrap_used, missing_docs, reason = "a benchmark")]

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::hint::black_box;
use std::time::Duration;

use argus_core::{Detector, Ending, Failure, Run, Status, Timestamp, Value, detect};
use argus_plugin::{Plugin, workload};
use argus_vitals::{Monitor, Vitals};
use argus_watch::{Options, Roster, Watch};
use criterion::{BatchSize, BenchmarkId, Criterion, Throughput, criterion_group, criterion_main};

const STEPS: usize = 1000;
const SMALL: usize = 60;
const LONG: usize = 16_000;

fn builtin() -> Vec<Box<dyn Detector>> {
    Roster::agent_detectors(&Options::default())
}

fn each_detector(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("detector");
    let run = workload::run(STEPS, SMALL);
    group.throughput(Throughput::Elements(STEPS as u64));
    for detector in builtin() {
        group.bench_function(&*detector.rules()[0].kind, |bench| {
            bench.iter(|| detect([&detector], &run))
        });
    }
}

/// Every pass gets new steps, so that no digest has been computed before.
fn whole_set(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("all");
    let detectors = builtin();
    assert!(detect(&detectors, &workload::run(STEPS, SMALL)).is_empty(), "it must be healthy");
    let cases = [
        ("100_steps", 100, SMALL, Throughput::Elements(100)),
        ("100000_steps", 100_000, SMALL, Throughput::Elements(100_000)),
        ("new_text", 100, LONG, Throughput::BytesDecimal(100 * LONG as u64)),
    ];
    for (name, steps, bytes, throughput) in cases {
        group.throughput(throughput).bench_function(name, |bench| {
            let pass = |run: &mut Run| detect(&detectors, run);
            bench.iter_batched_ref(|| workload::run(steps, bytes), pass, BatchSize::PerIteration);
        });
    }
}

fn vitals(criterion: &mut Criterion) {
    let mut monitor = Monitor::default();
    let mut step = 0;
    criterion.bench_function("vitals/step", |bench| {
        bench.iter(|| {
            step += 1;
            monitor.step(black_box(&Vitals::new(
                step,
                step as f64 / 1e8 % 1.0,
                step * 900,
                step / 50,
            )))
        });
    });
}

fn forensics(criterion: &mut Criterion) {
    let mut recording = Watch::new(Options::default()).unwrap().start(Run::default());
    let mut steps = workload::run(STEPS, SMALL).steps;
    let mut ending = Ending::new(Status::Failed);
    ending.error = Some(Failure::new("KeyError", "'total'"));
    steps[STEPS - 1].error.clone_from(&ending.error);
    steps.into_iter().for_each(|step| recording.record(step, Timestamp::default()));
    let run = recording.finish(ending, Timestamp::default());
    criterion.bench_function("forensics/crash_at_step_1000", |bench| {
        bench.iter(|| argus_forensics::investigate(&run).unwrap())
    });
}

fn linked_and_loaded(criterion: &mut Criterion) {
    // Cargo builds both forms of a dependency, and puts them beside this program.
    let file =
        std::env::current_exe().unwrap().with_file_name(format!("{DLL_PREFIX}leaks{DLL_SUFFIX}"));
    let linked = leaks::Leaks::default();
    let loaded = Plugin::load(&file, |_| None).unwrap().detectors();
    let mut group = criterion.benchmark_group("plugin");
    group.throughput(Throughput::Elements(STEPS as u64));
    for documents in [0_u64, 100_000] {
        let library = Value::map(
            (0..documents).map(|n| (n.to_string(), Value::from("A page of text. ".repeat(6)))),
        );
        let mut run = workload::run(STEPS, SMALL);
        for step in &mut run.steps {
            let fields = step.input.entries().map(|(field, value)| (field, value.clone()));
            step.input = Value::map(fields.chain([("library", library.clone())]));
        }
        for (form, detector) in [("linked", &linked as &dyn Detector), ("loaded", &*loaded[0])] {
            let id = BenchmarkId::new(form, format!("{documents}_documents"));
            group.bench_function(id, |bench| bench.iter(|| detect([detector], &run)));
        }
    }
}

criterion_group! {
    name = benches;
    config = Criterion::default().sample_size(10).warm_up_time(Duration::from_millis(200)).measurement_time(Duration::from_secs(1));
    targets = each_detector, whole_set, vitals, forensics, linked_and_loaded
}
criterion_main!(benches);
