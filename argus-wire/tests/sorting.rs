//! Which calls make a run, for the ways in which programs send a history back.
#![allow(clippy::unwrap_used)]

use std::time::Duration;

use argus_core::{Event, Part, Status, Timestamp, Transcript};
use argus_import::wire::{Body, Request, Response};
use argus_wire::{Caller, Definitions, Sorter, Stop};
use proptest::prelude::*;
use serde_json::{Value as Json, json};

struct Program {
    sorter: Sorter,
    calls: u64,
    now: Timestamp,
}

fn user(text: &str) -> Json {
    json!({"role": "user", "content": text})
}

fn says(text: &str) -> Json {
    json!({"role": "assistant", "content": text})
}

fn asks(id: &str, tool: &str, task: &str) -> Json {
    let function = json!({"name": tool, "arguments": json!({"task": task}).to_string()});
    json!({"role": "assistant", "tool_calls": [{"id": id, "function": function}]})
}

fn result(id: &str, text: &str) -> Json {
    json!({"role": "tool", "tool_call_id": id, "content": text})
}

impl Program {
    fn new() -> Self {
        Self { sorter: Sorter::new("program", 1), calls: 0, now: Timestamp::from_micros(1) }
    }

    fn send(&mut self, agent: &str, messages: &[Json]) -> u64 {
        let body =
            json!({"model": "m", "messages": messages, "tools": [{"name": agent}]}).to_string();
        let request = Request::read("/chat/completions", Body::plain(body.as_bytes())).unwrap();
        self.calls += 1;
        self.now = self.now + Duration::from_millis(1);
        self.sorter.begin(self.calls, request, Caller::default(), self.now);
        self.calls
    }

    fn call(&mut self, agent: &str, messages: &[Json], reply: &Json) {
        let id = self.send(agent, messages);
        let body = json!({"choices": [{"message": reply}]}).to_string();
        self.sorter.end(
            id,
            Response::read(Some(200), Body::plain(body.as_bytes()), None),
            self.now,
        );
    }

    fn wait(&mut self, seconds: u64) -> Vec<Transcript> {
        self.now = self.now + Duration::from_secs(seconds);
        self.sorter.take_due(self.now).into_iter().map(|it| it.transcript).collect()
    }

    fn exit(mut self) -> Vec<Transcript> {
        let ended = self.sorter.stop(None, &Stop::Finished, self.now);
        ended.into_iter().map(|it| it.transcript).collect()
    }
}

fn sizes(runs: &[Transcript]) -> Vec<usize> {
    runs.iter()
        .map(|run| run.events.iter().filter(|it| matches!(it, Event::Call { .. })).count())
        .collect()
}

/// The id and the text of each result in the last history.
fn results(run: &Transcript) -> Vec<String> {
    let last = run.events.iter().rev().find_map(|event| match event {
        Event::History(history) => Some(history),
        _ => None,
    });
    let result = |part: &Part| match part {
        Part::ToolResult { id, content, .. } => Some(format!("{id} {content}")),
        _ => None,
    };
    last.unwrap().iter().flat_map(|message| &message.parts).filter_map(result).collect()
}

#[test]
fn a_result_keeps_its_call_however_it_is_sent_back() {
    let ask = user("Any berth?");
    let call = asks("c1", "find", "Petrel");
    let histories = [
        vec![ask.clone(), call.clone(), result("c1", "B7")],
        vec![ask.clone(), asks("renamed", "find", "Petrel"), result("renamed", "B7")],
        vec![ask.clone(), says("Calling find"), user("Observation:\nB7")],
        vec![user("Any berth?\nB7")],
        vec![user("A summary."), call.clone(), result("c1", "B7")],
    ];
    for history in histories {
        let mut program = Program::new();
        program.call("desk", std::slice::from_ref(&ask), &call);
        program.call("desk", &history, &says("B7 is free."));
        let runs = program.exit();
        assert_eq!(
            (sizes(&runs), results(&runs[0])),
            (vec![2], vec!["c1 B7".to_owned()]),
            "{history:?}"
        );
    }
}

#[test]
fn a_longer_question_is_another_conversation() {
    let mut program = Program::new();
    program.call("desk", &[user("Check berth 1")], &asks("c1", "find", "1"));
    program.call("desk", &[user("Check berth 12")], &says("It is free."));
    assert_eq!(sizes(&program.exit()), [1, 1]);
}

#[test]
fn a_run_waits_for_a_tool_and_a_model_and_not_for_its_user() {
    let mut history = vec![user("Any berth?"), asks("c1", "find", "Petrel"), result("c1", "B7")];
    let mut program = Program::new();
    program.call("desk", &history[..1], &history[1]);
    assert!(program.wait(300).is_empty());
    program.call("desk", &history, &says("B7 is free."));
    let first = program.wait(6);
    history.extend([says("B7 is free."), user("Book it.")]);
    program.send("desk", &history);
    assert!(program.wait(900).is_empty());
    let later = program.exit();
    assert_eq!((sizes(&first), sizes(&later)), (vec![2], vec![1]));
    assert_eq!(first[0].run.summary.thread_id, later[0].run.summary.thread_id);
    assert_eq!(
        (first[0].ending.status, later[0].ending.status),
        (Status::Completed, Status::Cancelled)
    );
}

#[test]
fn a_closing_call_is_an_answer() {
    let mut program = Program::new();
    program.call("desk", &[user("Any berth?")], &asks("c1", "final_result", "B7"));
    assert_eq!(sizes(&program.wait(6)), [1]);
}

#[test]
fn a_sub_agent_goes_to_the_call_that_gave_it_its_task() {
    let opening =
        |boat: &str| [user(boat), asks(boat, "ask_clerk", &format!("Find a berth for {boat}."))];
    let mut program = Program::new();
    for boat in ["Petrel", "Skua"] {
        program.call("desk", &opening(boat)[..1], &opening(boat)[1]);
    }
    program.call("clerk", &[user("Find a berth for Skua.")], &says("B7"));
    program.call("translator", &[user("Say hello in Welsh.")], &says("Helo"));
    assert_eq!(sizes(&program.wait(60)), [1]);
    for boat in ["Petrel", "Skua"] {
        program.call("desk", &[&opening(boat)[..], &[result(boat, "B7")]].concat(), &says("B7"));
    }
    assert_eq!(sizes(&program.exit()), [2, 3]);
}

#[test]
fn an_agent_that_is_handed_the_job_or_the_answer_carries_on_the_run() {
    let mut program = Program::new();
    program.call("desk", &[user("Any berth?")], &asks("c1", "transfer_to_clerk", ""));
    program.call("clerk", &[user("Any berth?")], &says("Berth B7 is free until Sunday."));
    program.call(
        "editor",
        &[user("Polish this: Berth B7 is free until Sunday.")],
        &says("B7 awaits."),
    );
    assert_eq!(sizes(&program.wait(6)), [3]);
}

#[test]
fn an_endless_conversation_is_stored_in_parts() {
    let mut program = Program::new();
    let mut history = vec![user("Read the log.")];
    for id in ["c1", "c2"] {
        program.call("desk", &history, &asks(id, "read", ""));
        history.extend([asks(id, "read", ""), result(id, &"x".repeat(33 << 20))]);
    }
    let parts = program.wait(0);
    assert_eq!((sizes(&parts), parts[0].ending.status), (vec![2], Status::Interrupted));
}

#[test]
fn a_tool_is_found_in_any_language_unless_its_name_is_ambiguous() {
    let folder = std::path::Path::new(env!("CARGO_TARGET_TMPDIR"));
    let place_in = |source: &str| {
        let file = folder.join("tools");
        let mut definitions = Definitions::default();
        let mut program = Program::new();
        std::fs::write(&file, source).unwrap();
        definitions.read([file]);
        program.call("desk", &[user("Any berth?")], &asks("c1", "marina__find_berth", ""));
        let mut run = program.exit().remove(0);
        definitions.locate_tools(&mut run);
        run.locations.pop_first().map(|(_, place)| place.rsplit(':').next().unwrap().to_owned())
    };
    for source in [
        "\u{feff}import x\r\n    async def find_berth(boat):\r\n",
        "\nexport const findBerth = async ({ boat }) => 7;",
        "\nfunc (m *Marina) FindBerth() {}",
        "\n  name: \"find_berth\",",
        "@tool\ndef find_berth():\n    pass\ndef find_berth():",
    ] {
        assert_eq!(place_in(source).as_deref(), Some("2"), "{source}");
    }
    assert_eq!(place_in("def find_berth():\ndef find_berth():"), None);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: proptest::test_runner::RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn conversations_with_the_same_words_and_ids_stay_apart(turns in prop::collection::vec(0..5_usize, 1..40)) {
        let mut program = Program::new();
        let mut histories = vec![vec![user("Any berth?")]; 5];
        for who in turns {
            program.call("desk", &histories[who], &asks("c", "find", "Petrel"));
            histories[who].extend([asks("c", "find", "Petrel"), result("c", &format!("B{who}"))]);
        }
        let mut expected: Vec<usize> = histories.iter().map(|it| it.len() / 2).filter(|size| *size > 0).collect();
        let runs = program.exit();
        let mut found = sizes(&runs);
        expected.sort_unstable();
        found.sort_unstable();
        prop_assert_eq!(found, expected);
        prop_assert!(runs.iter().all(|run| results(run).windows(2).all(|pair| pair[0] == pair[1])));
    }

    #[test]
    fn damaged_bytes_give_no_whole_reply(bytes in prop::collection::vec(prop_oneof![Just(0), Just(20), any::<u8>()], 0..80), encoding in prop::sample::select(vec!["", "gzip", "br", "zstd", "deflate"])) {
        prop_assert!(!Response::read(Some(200), Body::new(Some(&bytes), encoding), None).is_whole);
    }
}
