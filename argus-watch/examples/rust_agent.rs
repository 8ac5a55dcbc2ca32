//! Watches an agent written in Rust, and names the step that broke it.
#![allow(clippy::print_stdout, reason = "an example")]

use std::time::SystemTime;

use argus_watch::{Ending, Options, Run, Status, Step, Value, Watch};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut run = Run::default();
    run.summary.graph = "advisor".into();
    let mut recording = Watch::new(Options::default())?.start(run);

    let quote = Value::map([("quote", Value::map([("error", "connection refused".into())]))]);
    recording.record(Step::new("fetch", Value::NULL, quote.clone()), SystemTime::now().into());
    let advice = Value::map([("answer", "Buy now, the price is low.".into())]);
    recording.record(Step::new("advise", quote, advice), SystemTime::now().into());

    let run = recording.finish(Ending::new(Status::Completed), SystemTime::now().into());
    let cause = run.summary.forensics.ok_or("nothing was found")?.root_cause;
    assert_eq!(cause.node.as_deref(), Some("fetch"));
    println!("{}", cause.explanation);
    Ok(())
}
