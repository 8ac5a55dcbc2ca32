//! `GET /metrics`, in Prometheus' text format.

use std::sync::atomic::Ordering;

use argus_store::{Agent, Filter, Stats};
use axum::extract::State;
use axum::response::IntoResponse;

use crate::failure::Reply;
use crate::{Shared, blocking};

/// Each is a series in somebody's Prometheus, so the rest are summed under an empty name.
const MOST_GRAPHS: usize = 100;

fn family(name: &str, help: &str, samples: impl IntoIterator<Item = (String, f64)>) -> String {
    let kind = if name.ends_with("_total") { "counter" } else { "gauge" };
    let lines = samples.into_iter().map(|(labels, value)| format!("{name}{labels} {value}\n"));
    format!("# HELP {name} {help}\n# TYPE {name} {kind}\n{}", lines.collect::<String>())
}

fn labels(pairs: &[(&str, &str)]) -> String {
    let escaped =
        |value: &str| value.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n");
    let pairs: Vec<_> =
        pairs.iter().map(|(name, value)| format!("{name}=\"{}\"", escaped(value))).collect();
    format!("{{{}}}", pairs.join(","))
}

fn by_graph(graphs: &[Stats], value: fn(&Stats) -> Option<f64>) -> Vec<(String, f64)> {
    let mut sums = std::collections::BTreeMap::<&str, f64>::new();
    for (rank, graph) in graphs.iter().enumerate() {
        let name = graph.group.as_deref().filter(|_| rank < MOST_GRAPHS).unwrap_or_default();
        value(graph).into_iter().for_each(|value| *sums.entry(name).or_default() += value);
    }
    sums.into_iter().map(|(name, sum)| (labels(&[("graph", name)]), sum)).collect()
}

pub(crate) async fn page(State(app): Shared) -> Reply<impl IntoResponse> {
    let (graphs, stages, agents) = blocking(&app.pool, |store| {
        Ok((store.stats(&Filter::default(), "graph")?, store.count_incidents()?, store.agents()?))
    })
    .await?;
    let of_agent = |agent: &Agent| {
        let pairs = [
            ("cluster", &*agent.cluster),
            ("cluster_id", &agent.cluster_id),
            ("namespace", agent.sight.namespace.as_deref().unwrap_or_default()),
        ];
        (labels(&pairs), agent.sight.lost.is_none().into())
    };
    let verdict = |name, runs: fn(&Stats) -> u64| {
        (labels(&[("verdict", name)]), graphs.iter().map(runs).sum::<u64>() as f64)
    };
    let verdicts = [verdict("clean", |it| it.runs - it.failed), verdict("failed", |it| it.failed)];
    let stages = stages.iter().map(|(stage, count)| (labels(&[("stage", stage)]), *count as f64));
    let spans = [(String::new(), app.spans_taken.load(Ordering::Relaxed) as f64)];
    let graph = |name, help, value| family(name, help, by_graph(&graphs, value));
    let text = [
        family("argus_runs", "Stored runs.", verdicts),
        graph("argus_graph_runs", "A graph's runs.", |it| Some(it.runs as f64)),
        graph("argus_graph_failed_runs", "Those in which a detection fired.", |it| {
            Some(it.failed as f64)
        }),
        graph("argus_graph_input_tokens", "The tokens that they sent.", |it| {
            Some(it.input_tokens as f64)
        }),
        graph("argus_graph_output_tokens", "The tokens that came back.", |it| {
            Some(it.output_tokens as f64)
        }),
        graph("argus_graph_cost_usd", "The cost of those that have one.", |it| it.cost_usd),
        family("argus_incidents", "Incidents at each stage.", stages),
        family(
            "argus_cluster_in_sight",
            "Whether a cluster's agent reports and can see.",
            agents.iter().map(of_agent),
        ),
        family("argus_spans_total", "Spans that this process has stored.", spans),
    ];
    Ok(([("content-type", "text/plain; version=0.0.4; charset=utf-8")], text.concat()))
}
