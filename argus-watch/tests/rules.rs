//! Each rule over a conversation: its faults, its healthy near-misses, and what a user reads.
//!
//! A file in `conversations/` holds one rule's cases, which were written by a model. A case starts
//! with `bad:` or `ok:`, and each line after that is one of these:
//!
//! | Line | Meaning |
//! |---|---|
//! | `user TEXT`, `system TEXT` | A message to the agent |
//! | `say TEXT`, `cut TEXT` | A reply, whole or stopped by the token limit |
//! | `call TOOL ARGUMENTS -> RESULT` | A reply that calls a tool. `=>` flags the result as an error, and with neither there is none |
//! | `and TOOL ARGUMENTS -> RESULT` | Another call in the same reply |
//! | `agent NAME`, `tools JSON` | Who replies from here on, and what it is offered |
//! | `keep N TEXT` | The history is cut to its last N messages, after a summary if there is one |
//! | `fail TEXT` | A model call that fails, and ends the run |
//!
//! `N* LINE` repeats a line, with `#` as its number. `<N*TEXT>` repeats a text.
#![allow(clippy::unwrap_used, clippy::panic)]

use std::collections::BTreeSet;
use std::fmt::Write;
use std::sync::Arc;

use argus_core::{
    Call, CallKind, Event, Failure, Message, Part, Role, Run, Status, Transcript, Value,
};
use argus_watch::{Options, Roster, Watch, detect};

#[derive(Default)]
struct Teller {
    events: Vec<Event>,
    history: Vec<Arc<Message>>,
    calls: Vec<Part>,
    results: Vec<Part>,
    agent: Option<String>,
    tools: Value,
    error: Option<Failure>,
}

impl Teller {
    fn model_call(&self) -> Call {
        let mut call = Call::new(CallKind::Model, "model");
        call.node = Some("assistant".to_owned());
        call.agent.clone_from(&self.agent);
        call.tools = self.tools.clone();
        call
    }

    fn add(&mut self, message: Message) {
        self.history.push(Arc::new(message.clone()));
        self.events.push(match message.role {
            Role::Assistant => Event::call(self.model_call(), Some(message)),
            _ if self.history.iter().any(|said| said.role == Role::Assistant) => {
                Event::Message(message)
            }
            _ => Event::History(self.history.clone()),
        });
    }

    fn end_calls(&mut self) {
        let calls = std::mem::take(&mut self.calls);
        let results = std::mem::take(&mut self.results);
        if !calls.is_empty() {
            self.add(Message::new(Role::Assistant, calls));
        }
        results.into_iter().for_each(|result| self.add(Message::new(Role::Tool, vec![result])));
    }

    fn call(&mut self, text: &str) {
        let id = format!("{}.{}", self.events.len(), self.calls.len());
        let (request, result) = text.split_once(" ->").or(text.split_once(" =>")).unzip();
        let (name, arguments) = request.unwrap_or(text).split_once(' ').unwrap();
        self.calls.push(Part::tool_call(
            &id,
            name,
            serde_json::from_str(arguments).unwrap_or(arguments.into()),
        ));
        let result = result
            .map(|result| Part::tool_result(&id, "", result.trim().into(), text.contains(" =>")));
        self.results.extend(result);
    }

    fn line(&mut self, line: &str) {
        let (word, text) = line.split_once(' ').unwrap_or((line, ""));
        if let Some(times) = word.strip_suffix('*') {
            return (1..=times.parse().unwrap()).for_each(|n: u32| {
                text.split(" | ").for_each(|line| self.line(&line.replace('#', &n.to_string())));
            });
        }
        if word != "and" {
            self.end_calls();
        }
        let text = &*expanded(text);
        let said = |role| Message::new(role, vec![Part::text(text)]);
        match word {
            "user" => self.add(said(Role::User)),
            "system" => self.add(said(Role::System)),
            "say" | "cut" => {
                let mut reply = said(Role::Assistant);
                reply.finish_reason = (word == "cut").then(|| "length".to_owned());
                self.add(reply);
            }
            "call" | "and" => self.call(text),
            "agent" => self.agent = Some(text.to_owned()),
            "tools" => self.tools = serde_json::from_str(text).unwrap(),
            "keep" => {
                let (kept, summary) = text.split_once(' ').unwrap_or((text, ""));
                let summary = (!summary.is_empty())
                    .then(|| Arc::new(Message::new(Role::User, vec![Part::text(summary)])));
                self.history.splice(..self.history.len() - kept.parse::<usize>().unwrap(), summary);
                self.events.push(Event::History(self.history.clone()));
            }
            "fail" => {
                let mut call = Box::new(self.model_call());
                self.error = Some(Failure::new("BadRequestError", text));
                call.error.clone_from(&self.error);
                self.events.push(Event::Call { call, reply: None, status: Status::Failed });
            }
            _ => panic!("no such line: {line}"),
        }
    }
}

fn expanded(text: &str) -> String {
    let text = text.replace("⏎", "\n");
    let repeat = || {
        let (before, rest) = text.split_once('<')?;
        let (times, rest) = rest.split_once('*')?;
        let (unit, after) = rest.split_once('>')?;
        Some(format!("{before}{}{after}", unit.repeat(times.parse().ok()?)))
    };
    repeat().unwrap_or(text)
}

fn judged(lines: &str) -> Run {
    let mut teller = Teller::default();
    lines.lines().for_each(|line| teller.line(line));
    teller.end_calls();
    let mut transcript = Transcript::new("run", "harbour", Default::default());
    transcript.events = teller.events;
    if teller.error.is_some() {
        transcript.ending.status = Status::Failed;
        transcript.ending.error = teller.error;
    }
    Watch::new(Options::default()).unwrap().analyse(transcript)
}

fn alarms_once_stored(run: &Run) -> BTreeSet<String> {
    let stored: Run = serde_json::from_str(&serde_json::to_string(run).unwrap()).unwrap();
    let found = detect(&Roster::agent_detectors(&Options::default()), &stored);
    found.into_iter().filter(|it| it.fires()).map(|it| it.kind).collect()
}

fn check(rule: &str, cases: &str) {
    let mut report = String::new();
    let mut wrong = Vec::new();
    for case in cases.trim().split("\n\n") {
        let (title, lines) = case.split_once('\n').unwrap();
        let whole = judged(lines);
        let again = alarms_once_stored(&whole);
        let run = whole.summary;
        if BTreeSet::from_iter(run.alarms().map(|alarm| alarm.kind.clone())) != again {
            wrong.push(format!("{title}, once stored: {again:?}"));
        }
        let alarms: Vec<&str> =
            run.alarms().map(|alarm| &*alarm.kind).filter(|kind| *kind != "crash").collect();
        if alarms != title.starts_with("bad:").then_some(rule).as_slice() {
            wrong.push(format!("{title}: {alarms:?}"));
        }
        writeln!(report, "{title}").unwrap();
        for found in run.detections.iter().filter(|found| found.fires() || found.kind == rule) {
            writeln!(
                report,
                "  {} {} at step {}: {}",
                found.severity,
                found.kind,
                found.step.unwrap(),
                found.message
            )
            .unwrap();
        }
        if let Some(cause) = run.forensics.map(|forensics| forensics.root_cause) {
            let names = [cause.tool, cause.agent].into_iter().flatten().collect::<Vec<_>>();
            writeln!(report, "  cause: step {} {names:?}", cause.step.unwrap()).unwrap();
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
    insta::with_settings!({snapshot_path => "conversations", prepend_module_to_snapshot => false, omit_expression => true}, {
        insta::assert_snapshot!(rule, report);
    });
}

macro_rules! rules {
    ($($rule:ident)+) => {$(
        #[test]
        fn $rule() {
            check(stringify!($rule), include_str!(concat!("conversations/", stringify!($rule), ".txt")));
        }
    )+};
}

rules! {
    blind_write cut_off_output duplicate_write empty_output error_output false_claim invalid_call
    invented_id limit_reached lost_context oversized_result placeholder_output refusal
    rejected_action repeated_call repeated_failure repeated_text silenced_test tool_failure
    undone_edit unfinished untested_claim
}
