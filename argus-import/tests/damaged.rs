//! The importers, on damaged input.
#![allow(clippy::unwrap_used)]

use argus_import::Importer;
use argus_watch::Watch;
use proptest::prelude::*;
use serde_json::{Value as Json, json};

const KEYS: [&str; 20] = [
    "openinference.span.kind",
    "gen_ai.operation.name",
    "metadata",
    "ai.prompt.messages",
    "ai.response.toolCalls",
    "gen_ai.prompt",
    "gen_ai.completion",
    "generations",
    "kwargs",
    "messages",
    "toolResult",
    "input.value",
    "output.value",
    "gen_ai.output.messages",
    "gen_ai.usage.input_tokens",
    "llm.output_messages.0.message.content",
    "content",
    "tool_calls",
    "function",
    "tool_call_id",
];

fn anything() -> impl Strategy<Value = Json> {
    let words = [
        "LLM",
        "TOOL",
        "chat",
        "invoke_agent",
        "Error: é",
        "{\"langgraph_node\": \"a\"}",
        "[{\"parts\": [1]}]",
        "{",
        "",
    ];
    let leaf = prop_oneof![
        Just(Json::Null),
        any::<i64>().prop_map(Json::from),
        prop::sample::select(words.to_vec()).prop_map(Json::from)
    ];
    leaf.prop_recursive(3, 12, 3, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..3).prop_map(Json::from),
            prop::collection::vec((prop::sample::select(KEYS.to_vec()), inner), 0..3)
                .prop_map(Json::from_iter),
        ]
    })
}

fn span() -> impl Strategy<Value = Json> {
    let attribute = (prop::sample::select(KEYS.to_vec()), anything())
        .prop_map(|(key, value)| json!({"key": key, "value": {"stringValue": value}}));
    let kind = prop::sample::select(vec!["LLM", "TOOL", "AGENT", "CHAIN"]);
    (0..9_u8, kind, any::<[u8; 2]>(), 0..3, prop::collection::vec(attribute, 0..4)).prop_map(|(parent, kind, [start, end], code, mut attributes)| {
        attributes.push(json!({"key": KEYS[0], "value": {"stringValue": kind}}));
        json!({"traceId": "a".repeat(32), "parentSpanId": format!("{parent:016x}"), "name": "a", "startTimeUnixNano": start, "endTimeUnixNano": end, "status": {"code": code}, "attributes": attributes})
    })
}

/// The runs that `bytes` make, as JSON.
fn analyse(bytes: &[u8]) -> Vec<Json> {
    let watch = Watch::new(Default::default()).unwrap();
    let mut importer = Importer::default();
    let mut found = Vec::new();
    let _ = importer.read(bytes, &mut |transcript| found.push(transcript));
    let traces = importer.traces.by_id.iter().filter_map(|(id, trace)| trace.transcript(id));
    traces.chain(found).map(|transcript| json!(watch.analyse(transcript))).collect()
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(7), failure_persistence: None, ..Default::default() })]

    #[test]
    fn the_order_and_repetition_of_spans_change_nothing(mut spans in prop::collection::vec(span(), 1..7)) {
        spans.iter_mut().zip(1..).for_each(|(span, id)| span["spanId"] = format!("{id:016x}").into());
        let runs = |spans: Vec<&Json>| analyse(json!({"resourceSpans": [{"scopeSpans": [{"spans": spans}]}]}).to_string().as_bytes());
        prop_assert_eq!(runs(spans.iter().collect()), runs(spans.iter().rev().chain(&spans).collect()));
    }

    #[test]
    fn any_messages_make_one_run(messages in prop::collection::vec((prop::sample::select(vec!["user", "assistant", "tool"]), anything(), anything()), 1..8)) {
        let messages: Json = messages.into_iter().map(|(role, content, calls)| json!({"role": role, "content": content, "tool_calls": calls})).collect();
        prop_assert_eq!(analyse(messages.to_string().as_bytes()).len(), 1);
    }

    #[test]
    fn noise_makes_no_run(bytes in prop::collection::vec(any::<u8>(), 0..60)) {
        prop_assert!(analyse(&[&[0x0a][..], &bytes].concat()).is_empty());
    }
}

/// Gives one byte at a time, as a slow pipe does.
struct Trickle<'a>(&'a [u8]);

impl std::io::Read for Trickle<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        let room = buffer.len().min(1);
        self.0.read(&mut buffer[..room])
    }
}

/// How many messages were read, and how many lines were skipped.
fn read(source: impl std::io::Read) -> (u64, usize) {
    let mut messages = 0;
    let mut count =
        |found: argus_core::Transcript| messages += found.run.summary.imported_size.unwrap();
    let skipped = Importer::default().read(source, &mut count).unwrap().bad_lines.len();
    (messages, skipped)
}

const LINE: &str = "{\"role\": \"user\", \"content\": [{\"text\": \"é \\\"}] \\\\ \\ud83c\\udf0a\"}], \"n\": -1.5}\n";

#[test]
fn a_last_line_may_be_cut_anywhere() {
    let log = LINE.repeat(3);
    for end in LINE.len() * 2..log.len() - 1 {
        assert_eq!(read(&log.as_bytes()[..end]), (2, 0), "{end}");
    }
}

#[test]
fn a_line_that_is_cut_anywhere_costs_no_other() {
    for end in 2..LINE.len() - 1 {
        let cut = [&LINE.as_bytes()[..end], b"\n"].concat();
        let log = [LINE.as_bytes(), &cut, LINE.as_bytes(), LINE.as_bytes()].concat();
        assert_eq!(read(&log[..]), (3, 1), "{end}");
        let log = [&cut, LINE.as_bytes(), LINE.as_bytes()].concat();
        assert_eq!(read(&log[..]), (2, 1), "first, {end}");
    }
}

#[test]
fn the_size_of_a_read_changes_nothing() {
    let list: Json = vec![serde_json::from_str::<Json>(LINE).unwrap(); 100].into();
    for log in [
        LINE.repeat(100),
        list.to_string(),
        format!("{list:#}"),
        format!("{:#}", json!({"messages": list})),
    ] {
        assert_eq!(read(Trickle(log.as_bytes())), (100, 0));
    }
}
