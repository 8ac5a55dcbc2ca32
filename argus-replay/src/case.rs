//! A run as a file that can be committed: `NAME.argus.json`.

use argus_core::{Call, Exchange, Finding, Forensics, Kind, Message, RootCause, Run, Step, Value};
use argus_import::wire::{Body, Request};
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use crate::{blamed_tool, classes};

const FORMAT: u64 = 1;

/// What a replay needs of a run, with no id, time or path that would differ in the next.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Case {
    /// The version of the format.
    argus_case: u64,
    /// The entry of the `programs` option that says how to run it. A case holds no command.
    pub program: String,
    /// The tool that is tested. The others are played back.
    #[serde(default)]
    pub tool: Option<String>,
    /// The run.
    pub run: Run,
}

/// Why a file is no case.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum CaseError {
    /// It is not JSON.
    #[error("it is not JSON: {0}")]
    Syntax(serde_json::Error),
    /// A later release wrote it.
    #[error("`argus_case` is {0}, and this release reads {FORMAT}; upgrade Argus")]
    Newer(u64),
    /// A part of it is wrong.
    #[error("`{place}` is wrong: {why}; correct it, or write the case again with `argus keep`")]
    Invalid {
        /// The path of the part.
        place: String,
        /// What is wrong with it.
        why: String,
    },
}

impl Case {
    /// The case of `run`, which has been redacted already.
    pub fn of(run: &Run, program: &str) -> Self {
        let tool = blamed_tool(run).map(str::to_owned);
        Self { argus_case: FORMAT, program: program.to_owned(), tool, run: essentials(run) }
    }

    /// The text of its file.
    pub fn write(&self) -> serde_json::Result<String> {
        let mut case = self.clone();
        convert_state(&mut case.run, classes::written);
        let mut file = serde_json::to_value(&case)?;
        let run = &mut file["run"];
        for step in items(run, "steps") {
            items(step, "calls").try_for_each(drop_defaults::<Call>)?;
            drop_defaults::<Step>(step)?;
        }
        items(run, "messages").try_for_each(drop_defaults::<Message>)?;
        if let Some(cause) = run.pointer_mut("/forensics/root_cause") {
            drop_defaults::<RootCause>(cause)?;
            drop_defaults::<Forensics>(&mut run["forensics"])?;
        }
        drop_defaults::<Run>(run)?;
        Ok(serde_json::to_string_pretty(&file)? + "\n")
    }

    /// Reads the text of a file.
    pub fn read(text: &str) -> Result<Self, CaseError> {
        let file: Json =
            serde_json::from_str(text.trim_start_matches('\u{feff}')).map_err(CaseError::Syntax)?;
        if let Some(newer) = file["argus_case"].as_u64().filter(|format| *format > FORMAT) {
            return Err(CaseError::Newer(newer));
        }
        let mut case: Self = serde_path_to_error::deserialize(&file)
            .map_err(|error| invalid(error.path().to_string(), error.inner()))?;
        // A run passes over what it does not know, as it may come from a later release.
        let understood = serde_json::to_value(&case).map_err(CaseError::Syntax)?;
        if let Some(place) = first_lost(&file, &understood) {
            return Err(invalid(place.trim_start_matches('.').to_owned(), "it is not known"));
        }
        check_positions(&case.run)?;
        case.check_names()?;
        convert_state(&mut case.run, classes::read);
        Ok(case)
    }

    fn check_names(&self) -> Result<(), CaseError> {
        let Self { argus_case, tool, run, .. } = self;
        let asked = || run.messages.iter().flat_map(Message::tool_calls).map(|(_, name, _)| name);
        let is_used =
            |tool: &String| asked().any(|it| it == tool) || run.calls().any(|it| it.name == *tool);
        let blamed = run.summary.forensics.as_ref().and_then(|it| it.root_cause.step);
        let is_fit = |(key, value): &(&str, &Value)| match *key {
            "redact_keys" | "validators" => {
                value.kind() == Kind::List && value.items().all(|it| it.as_str().is_some())
            }
            "token_budget" | "step_budget" | "node_timeout_ms" | "min_expected_ms"
            | "recursion_limit" => value.as_f64().is_some(),
            _ => true,
        };
        match run.recipe.entries().find(|entry| !is_fit(entry)) {
            _ if *argus_case == 0 => Err(invalid("argus_case".to_owned(), "it must be 1")),
            _ if !tool.iter().all(is_used) => {
                Err(invalid("tool".to_owned(), "the run calls no such tool"))
            }
            _ if blamed.is_some_and(|step| step as usize >= run.steps.len()) => {
                Err(invalid("run.forensics.root_cause.step".to_owned(), "there is no such step"))
            }
            Some((key, _)) => Err(invalid(format!("run.recipe.{key}"), "it is of another type")),
            None => Ok(()),
        }
    }
}

fn invalid(place: String, why: impl ToString) -> CaseError {
    CaseError::Invalid { place, why: why.to_string() }
}

fn essentials(run: &Run) -> Run {
    let mut kept = Run::default();
    let summary = &run.summary;
    let cause = run.summary.forensics.as_ref().map(|it| &it.root_cause);
    kept.summary.graph.clone_from(&summary.graph);
    kept.summary.status = summary.status;
    kept.summary.detections = summary.alarms().cloned().collect();
    for alarm in &mut kept.summary.detections {
        let is_compared = |(key, _): &(&str, &Value)| ["tool", Finding::EXCEPTION].contains(key);
        let evidence = alarm.evidence.entries().filter(is_compared);
        alarm.evidence = Value::map(evidence.map(|(key, value)| (key, value.clone())));
    }
    kept.summary.forensics = cause.cloned().map(|mut cause| {
        cause.location = None;
        Forensics::new(cause, Vec::new(), 0.0)
    });
    let blamed = cause.and_then(|cause| cause.step).or(summary.main_alarm().and_then(|it| it.step));
    // Only a pause makes a replay read the state after its start.
    let has_pauses = !run.recipe.at("resumes").is_empty();
    let first_round = run.steps.first().map(|step| step.round);
    kept.steps.clone_from(&run.steps);
    for step in &mut kept.steps {
        if !has_pauses && Some(step.round) != first_round {
            step.input = Value::NULL;
        }
        if !has_pauses && (Some(step.index) != blamed || blamed_tool(run).is_some()) {
            step.update = Value::NULL;
        }
        forget_circumstances(step);
    }
    if run.steps.iter().any(|step| !step.input.is_null()) {
        kept.input = run.input.clone();
    }
    kept.messages.clone_from(&run.messages);
    for message in &mut kept.messages {
        let index = message.index;
        let finish_reason = message.finish_reason.take();
        *message = Message::new(message.role, std::mem::take(&mut message.parts));
        message.index = index;
        message.finish_reason = finish_reason;
    }
    // The messages have all that went to and from a model.
    kept.http = run.http.iter().filter(|made| !is_for_a_model(made)).cloned().collect();
    for made in &mut kept.http {
        made.headers.retain(|(name, _)| !name.eq_ignore_ascii_case("date"));
    }
    let recipe = run.recipe.entries().filter(|(key, _)| *key != "command");
    kept.recipe = Some(Value::map(recipe.map(|(key, value)| (key, value.clone()))))
        .filter(|recipe| !recipe.is_empty())
        .unwrap_or_default();
    kept
}

fn is_for_a_model(made: &Exchange) -> bool {
    let body = made.request.as_deref().unwrap_or_default().as_bytes();
    Request::read(&made.url, Body::plain(body)).is_some_and(|request| request.unread.is_none())
}

fn forget_circumstances(step: &mut Step) {
    step.started_at = Default::default();
    step.duration_ms = 0.0;
    step.location = None;
    step.source_id = None;
    step.mutated = Value::NULL;
    step.error.iter_mut().for_each(|error| error.traceback.clear());
    for call in &mut step.calls {
        call.started_at = None;
        call.duration_ms = None;
        call.location = None;
        call.source_id = None;
        call.tools = Value::NULL;
        call.requested_tools.clear();
        call.finish_reason = None;
        call.error.iter_mut().for_each(|error| error.traceback.clear());
        if call.kind == argus_core::CallKind::Model {
            call.result = Value::NULL;
        }
    }
}

fn convert_state(run: &mut Run, convert: fn(&Value) -> Value) {
    let of_steps = run.steps.iter_mut().flat_map(|step| [&mut step.input, &mut step.update]);
    for value in [&mut run.input, &mut run.recipe].into_iter().chain(of_steps) {
        *value = convert(value);
    }
}

fn items<'a>(record: &'a mut Json, key: &str) -> impl Iterator<Item = &'a mut Json> + use<'a> {
    record.get_mut(key).and_then(Json::as_array_mut).into_iter().flatten()
}

fn drop_defaults<T: Default + Serialize>(record: &mut Json) -> serde_json::Result<()> {
    let defaults = serde_json::to_value(T::default())?;
    if let Some(fields) = record.as_object_mut() {
        fields.retain(|key, value| key == "index" || defaults.get(key) != Some(value));
    }
    Ok(())
}

/// The path of the first part of `file` that did not survive being read and written.
fn first_lost(file: &Json, understood: &Json) -> Option<String> {
    let has_parts = file.as_array().is_some_and(|it| !it.is_empty())
        || file.as_object().is_some_and(|it| !it.is_empty());
    match file {
        _ if has_parts && understood.is_null() => Some(String::new()),
        Json::Object(fields) => fields.iter().find_map(|(key, value)| {
            first_lost(value, &understood[key]).map(|rest| format!(".{key}{rest}"))
        }),
        Json::Array(items) => items.iter().enumerate().find_map(|(at, item)| {
            first_lost(item, &understood[at]).map(|rest| format!("[{at}]{rest}"))
        }),
        Json::Number(_) if understood.is_number() => None,
        _ => (file != understood).then(String::new),
    }
}

fn check_positions(run: &Run) -> Result<(), CaseError> {
    const OUT_OF_PLACE: &str = "it must be the position in its list, counted from 0";
    if let Some(at) = (0..).zip(&run.messages).position(|(at, message)| message.index != at) {
        return Err(invalid(format!("run.messages[{at}].index"), OUT_OF_PLACE));
    }
    for (at, step) in (0..).zip(&run.steps) {
        if step.index != at || step.ancestors.iter().any(|outer| *outer >= at) {
            return Err(invalid(format!("run.steps[{at}].index"), OUT_OF_PLACE));
        }
        let names_no_message = |call: &Call| {
            let ends = call.given.iter().filter_map(|range| range.end.checked_sub(1));
            ends.chain(call.reply).chain(call.asked_by).any(|it| run.message(it).is_none())
        };
        if let Some(call) = step.calls.iter().position(names_no_message) {
            let place = format!("run.steps[{at}].calls[{call}]");
            return Err(invalid(place, "it names a message that is not there"));
        }
    }
    match run.http.iter().position(|made| made.step as usize >= run.steps.len()) {
        Some(at) => Err(invalid(format!("run.http[{at}].step"), "there is no such step")),
        None => Ok(()),
    }
}
