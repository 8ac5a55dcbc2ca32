//! Finds the recorded reply that fits a request.

use std::collections::BTreeMap;

use argus_core::{Call, CallKind, Failure, Kind, Message, Part, Role, Run, Usage, Value};
use argus_import::wire::{Body, Request};

use crate::gist::{Renamed, Segment, segments};
use crate::replies::{self, Reply};

/// A shorter id would be found inside other words.
const SHORTEST_ID: usize = 4;
/// The ends of paths at which a model does other work than talk.
const OTHER_WORK: [&str; 11] = [
    "/embeddings",
    "/embed",
    ":embedContent",
    ":batchEmbedContents",
    "/rerank",
    "/moderations",
    "/images/generations",
    "/images/edits",
    "/audio/speech",
    "/audio/transcriptions",
    ":predict",
];

/// What a [`Script`] has for a request to a model.
#[derive(Clone, Debug)]
pub enum Answer {
    /// The recorded reply.
    Played(Played),
    /// None fits. The text says what is new, as in "the model would be given a new message".
    Unrecorded(String),
}

/// A reply that was recorded.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Played {
    /// The response, in the form that the request asks for.
    pub reply: Reply,
    /// Whether the model had other instructions when it gave this reply.
    pub has_other_instructions: bool,
    /// What the tools that it asks for gave, where that is all that they did.
    pub results: Vec<ToolResult>,
}

/// A recorded call of a tool.
#[derive(Clone, Debug, serde::Serialize)]
#[non_exhaustive]
pub struct ToolResult {
    /// The tool.
    pub tool: String,
    /// What the model asked of it.
    pub arguments: Value,
    /// What the model was told.
    pub result: Value,
}

/// One reply, and the messages that led to it.
struct Cue {
    given: Vec<u32>,
    reply: Option<u32>,
    usage: Usage,
    error: Option<Failure>,
    step: u32,
    is_played: bool,
}

/// The replies of one run, each of which is played once.
pub struct Script {
    messages: Vec<Message>,
    /// Those of each message.
    segments: Vec<Vec<Segment>>,
    /// Those of the messages that have been sent, by digest. Each request repeats the earlier ones.
    sent: BTreeMap<u64, Vec<Segment>>,
    cues: Vec<Cue>,
    /// By the message that asked for them.
    results: Vec<(u32, ToolResult)>,
    renamed: BTreeMap<String, String>,
    insists_on_instructions: bool,
}

impl Script {
    /// The replies of `run`, and those of its earlier turns that its first request quotes.
    pub fn of(run: &Run) -> Self {
        let made =
            run.steps.iter().flat_map(|step| step.calls.iter().map(move |call| (step, call)));
        let mut made: Vec<_> = made.filter(|(_, call)| call.kind == CallKind::Model).collect();
        made.sort_by_key(|(_, call)| call.index);
        let known = |call: &Call| {
            let ranges = call.given.iter().cloned();
            ranges.flat_map(|range| range.take_while(|at| run.message(*at).is_some())).collect()
        };
        let opening: Vec<u32> = made.first().map(|(_, call)| known(call)).unwrap_or_default();
        let is_reply = |at: u32| run.message(at).is_some_and(|it| it.role == Role::Assistant);
        let earlier = opening.iter().enumerate().filter(|(_, at)| is_reply(**at));
        let earlier = earlier.map(|(length, at)| Cue {
            given: opening[..length].to_vec(),
            reply: Some(*at),
            usage: Usage::default(),
            error: None,
            step: u32::MAX,
            is_played: false,
        });
        let own = made.iter().map(|(step, call)| Cue {
            given: known(call),
            reply: call.reply.filter(|at| run.message(*at).is_some()),
            usage: call.usage,
            error: call.error.clone(),
            step: step.index,
            is_played: false,
        });
        Self {
            segments: run.messages.iter().map(segments).collect(),
            sent: BTreeMap::new(),
            messages: run.messages.clone(),
            cues: own
                .chain(earlier)
                .filter(|it| it.reply.is_some() || it.error.is_some())
                .collect(),
            results: plain_results(run),
            renamed: BTreeMap::new(),
            insists_on_instructions: false,
        }
    }

    /// Leaves out the replies of the steps before this one.
    pub fn skip_to(&mut self, step: u32) {
        self.cues.retain(|cue| cue.step >= step);
    }

    /// Plays no reply that was given under other instructions, since a model can be asked.
    pub fn insist_on_instructions(&mut self) {
        self.insists_on_instructions = true;
    }

    /// Answers a `POST` to `path`, which may have a query. `None` if it is no call to a model.
    pub fn answer(&mut self, path: &str, body: Body<'_>) -> Option<Answer> {
        let bare = path.split('?').next().unwrap_or_default();
        let Some(request) = Request::read(path, body) else {
            let is_for_bedrock = bare.contains("/model/") && bare.ends_with("/invoke");
            let is_for_a_model = is_for_bedrock || OTHER_WORK.iter().any(|end| bare.ends_with(end));
            let why = "a model would be asked for embeddings or other work that is not recorded";
            return is_for_a_model.then(|| Answer::Unrecorded(why.to_owned()));
        };
        if let Some(what) = request.unread {
            return Some(Answer::Unrecorded(format!("the program made {what}")));
        }
        if bare.contains("/model/") && bare.contains("/invoke") && !request.is_anthropics {
            let why = "a model that is not Anthropic's would be asked through InvokeModel";
            return Some(Answer::Unrecorded(why.to_owned()));
        }
        let mut instructions = Vec::new();
        let mut sent = Vec::new();
        for message in &request.history {
            let own = self.sent.entry(message.digest()).or_insert_with(|| segments(message));
            let list = if message.role == Role::System { &mut instructions } else { &mut sent };
            list.extend_from_slice(own);
        }
        let fitting = self.waiting().filter_map(|(number, cue)| {
            let renamed = self.fit(cue, &request, &sent)?;
            Some((all_match(&self.said(cue, true), &instructions).is_none(), number, renamed))
        });
        let mut best = None;
        for found in fitting {
            if !found.0 {
                best = Some(found);
                break;
            }
            if !self.insists_on_instructions {
                best.get_or_insert(found);
            }
        }
        let Some((has_other_instructions, number, renamed)) = best else {
            return Some(Answer::Unrecorded(self.what_is_new(&request, &sent)));
        };
        self.renamed.extend(renamed.into_iter().filter(|(old, _)| old.len() >= SHORTEST_ID));
        self.cues[number].is_played = true;
        let cue = &self.cues[number];
        let reply = match (&cue.error, cue.reply) {
            (None, Some(at)) => {
                let message = self.with_new_ids(&self.messages[at as usize]);
                replies::write(path, &request, &message, cue.usage, number)
            }
            (error, _) => replies::refusal(&error.clone().unwrap_or_default()),
        };
        let results = self.results.iter().filter(|(asked_by, _)| Some(*asked_by) == cue.reply);
        let results = results.map(|(_, result)| result.clone()).collect();
        Some(Answer::Played(Played { reply, has_other_instructions, results }))
    }

    fn waiting(&self) -> impl Iterator<Item = (usize, &Cue)> {
        self.cues.iter().enumerate().filter(|(_, cue)| !cue.is_played)
    }

    fn said(&self, cue: &Cue, is_system: bool) -> Vec<&Segment> {
        let given = cue.given.iter().map(|at| *at as usize);
        let given = given.filter(|at| (self.messages[*at].role == Role::System) == is_system);
        given.flat_map(|at| &self.segments[at]).collect()
    }

    fn fit(&self, cue: &Cue, request: &Request, sent: &[Segment]) -> Option<Renamed> {
        let recorded = self.said(cue, false);
        if request.previous_response.is_some() || request.conversation.is_some() {
            // The server has the rest.
            return all_match(recorded.get(recorded.len().checked_sub(sent.len())?..)?, sent);
        }
        // Some frameworks write replies and results into texts, which the record took apart.
        let is_reply = |message: &Message| message.role == Role::Assistant;
        let had_replies = cue.given.iter().any(|at| is_reply(&self.messages[*at as usize]));
        let had_results = recorded.iter().any(|segment| segment.call.is_some());
        let is_told_in_words = had_results && sent.iter().all(|segment| segment.call.is_none())
            || had_replies && !request.history.iter().any(is_reply);
        match is_told_in_words {
            true => Segment::all_occur_in(&recorded, &request.history),
            false => all_match(&recorded, sent),
        }
    }

    fn what_is_new(&self, request: &Request, sent: &[Segment]) -> String {
        let shared = |cue: &Cue| {
            let pairs = self.said(cue, false).into_iter().zip(sent);
            pairs.take_while(|(old, new)| old.matches(new).is_some()).count()
        };
        let known = self.cues.iter().map(shared).max().unwrap_or(0);
        let mut calls = request.history.iter().flat_map(Message::tool_calls);
        match sent.get(known).map(|segment| &segment.call) {
            _ if self.cues.is_empty() => "the run has no recorded reply of a model".to_owned(),
            Some(Some(call)) => match calls.find(|(id, ..)| id == call && !id.is_empty()) {
                Some((_, tool, _)) => format!("the model would be told a new result of `{tool}`"),
                None => "the model would be told a new result of a tool".to_owned(),
            },
            Some(None) => "the model would be given a new message".to_owned(),
            None => "the model would be asked more often than it was".to_owned(),
        }
    }

    /// A reply goes on with the ids that the tools made this time.
    fn with_new_ids(&self, reply: &Message) -> Message {
        let mut reply = reply.clone();
        for part in &mut reply.parts {
            if let Part::Text { text: value } | Part::ToolCall { arguments: value, .. } = part {
                *value = self.renaming(value);
            }
        }
        reply
    }

    fn renaming(&self, value: &Value) -> Value {
        let replace = |text: String, (old, new): (&String, &String)| text.replace(old, new);
        match value.kind() {
            Kind::Text => self.renamed.iter().fold(value.to_string(), replace).into(),
            Kind::List => Value::list(value.items().map(|item| self.renaming(item))),
            Kind::Map => Value::map(value.entries().map(|(key, it)| (key, self.renaming(it)))),
            Kind::Int => {
                let new = self.renamed.get(&value.to_string());
                new.and_then(|new| new.parse::<i64>().ok()).map_or(value.clone(), Value::from)
            }
            _ => value.clone(),
        }
    }
}

fn all_match(recorded: &[&Segment], sent: &[Segment]) -> Option<Renamed> {
    (recorded.len() == sent.len()).then_some(())?;
    // The newest is the likeliest to differ.
    let pairs = recorded.iter().zip(sent).rev();
    Some(pairs.map(|(old, new)| old.matches(new)).collect::<Option<Vec<_>>>()?.concat())
}

/// The calls that neither raised nor ran another agent.
fn plain_results(run: &Run) -> Vec<(u32, ToolResult)> {
    let parents: Vec<_> = run.calls().filter_map(|call| call.parent.as_ref()).collect();
    let is_plain = |call: &&Call| {
        call.kind == CallKind::Tool
            && call.error.is_none()
            && call.id.as_ref().is_none_or(|id| !parents.contains(&id))
    };
    let result = |call: &Call| {
        let Call { name, arguments, result, .. } = call.clone();
        Some((call.asked_by?, ToolResult { tool: name, arguments, result }))
    };
    run.calls().filter(is_plain).filter_map(result).collect()
}
