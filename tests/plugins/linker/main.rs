//! Prints what two plugins find: loaded from the files that it is given, or else linked.

use argus_plugin::{FindingLog, Object, Probes, Run, Signal, Step, Subject, Value, detect};
use argus_watch::{Options, Roster};
use serde_json::json;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut options = Options::default();
    options.plugins.extend(std::env::args().skip(1));
    options.plugin_options.insert("leaks".into(), json!({"fields": ["note"]}));
    let both = [leaks::PLUGIN, cluster_policy::PLUGIN];
    let linked = if options.plugins.is_empty() { &both[..] } else { &[] };
    let roster = Roster::with_linked(&options, Vec::new(), linked)?;

    let mut run = Run::default();
    run.steps.push(Step::new("write", Value::NULL, json!({"note": "Ask ada@example.org"}).into()));
    let mut findings = detect(roster.detectors(), &run);
    let spec = json!({"spec": {"containers": [{"name": "web", "image": "web:latest"}]}});
    let pod = Object::new(Subject::object("test", Some("shop"), "Pod", "web"), spec.into());
    let mut log = FindingLog::default();
    let mut probes = Probes::start(roster.detectors(), &pod.subject);
    probes.observe(Default::default(), Signal::Object(&pod), &mut log);
    findings.extend(log.into_findings());
    println!("{}", json!(findings));
    Ok(())
}
