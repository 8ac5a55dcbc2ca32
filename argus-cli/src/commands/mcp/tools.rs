//! Each tool: its arguments, and its answer, cut down to what an assistant needs.

use anyhow::{Context as _, Result};
use argus_core::{RunSummary, excerpt};
use argus_incident::Incident;
use argus_service::requests::{Compare, GetIncident, GetRun, GetStats, ListAgents};
use argus_service::requests::{ListIncidents, ListRuns};
use argus_service::{Request, from_arguments, parameters_of};
use serde_json::{Map, Value as Json, json};

use crate::commands::{conversation, prompt};
use crate::context::Context;

type Arguments = Map<String, Json>;

const USUAL_PAGE: u32 = 10;
const LARGEST_PAGE: u32 = 25;
const LONGEST_SENTENCE: usize = 400;
const MESSAGES_AT_ONCE: usize = 10;
const LONGEST_PART: usize = 1500;

pub(super) struct Tool {
    pub(super) name: &'static str,
    pub(super) description: &'static str,
    pub(super) schema: fn() -> Arguments,
    pub(super) answer: fn(&Context, Arguments) -> Result<String>,
}

pub(super) static ALL: [Tool; 8] = [
    Tool {
        name: "list_incidents",
        description: "List the open incidents of agents and clusters, newest first.",
        schema: schema_of::<ListIncidents>,
        answer: |context, arguments| {
            page::<_, ListIncidents>(context, arguments, incident_in_short)
        },
    },
    Tool {
        name: "get_incident",
        description: "Read an incident: its cause, its example runs, and for a cluster its evidence and its fix.",
        schema: schema_of::<GetIncident>,
        answer: get_incident,
    },
    Tool {
        name: "search_runs",
        description: "Find runs by their words, graph, release, rule, tool or metadata.",
        schema: schema_of::<ListRuns>,
        answer: |context, arguments| page::<_, ListRuns>(context, arguments, run_in_short),
    },
    Tool {
        name: "explain_run",
        description: "Read a run's root cause, with the data and the source around it, and the command that checks a fix.",
        schema: schema_of::<GetRun>,
        answer: explain_run,
    },
    Tool {
        name: "read_conversation",
        description: "Read a run's messages, ten at a time.",
        schema: conversation_schema,
        answer: read_conversation,
    },
    Tool {
        name: "get_stats",
        description: "Sum runs, failures, tokens, cost and time for each release, graph, model, tool or day.",
        schema: schema_of::<GetStats>,
        answer: |context, arguments| page::<_, GetStats>(context, arguments, |group| json!(group)),
    },
    Tool {
        name: "compare_releases",
        description: "Say what changed between two releases or periods, and what is worse.",
        schema: schema_of::<Compare>,
        answer: as_it_is::<Compare>,
    },
    Tool {
        name: "list_clusters",
        description: "List the clusters that report here, and what each can see. list_incidents takes a cluster's name.",
        schema: schema_of::<ListAgents>,
        answer: as_it_is::<ListAgents>,
    },
];

fn schema_of<R: Request>() -> Arguments {
    let mut properties = Map::new();
    let mut required = Vec::new();
    for (name, mut schema, is_required) in parameters_of::<R>() {
        if name == "limit" {
            schema["description"] =
                format!("{USUAL_PAGE} by default, and at most {LARGEST_PAGE}.").into();
        }
        required.extend(is_required.then(|| name.clone()));
        properties.insert(name, schema);
    }
    let parts = [
        ("type", "object".into()),
        ("properties", properties.into()),
        ("required", required.into()),
    ];
    parts.into_iter().map(|(key, part): (&str, Json)| (key.to_owned(), part)).collect()
}

fn as_it_is<R: Request>(context: &Context, arguments: Arguments) -> Result<String> {
    let request: R = from_arguments(arguments)?;
    Ok(serde_json::to_string(&context.store_with_runs()?.ask(request)?)?)
}

/// One line for each item, and how to get the next ones.
fn page<T, R: Request<Reply = Vec<T>>>(
    context: &Context,
    arguments: Arguments,
    in_short: fn(&T) -> Json,
) -> Result<String> {
    let mut request: R = from_arguments(arguments)?;
    let page = request.page().context("that list has no pages")?;
    let limit = page.limit.unwrap_or(USUAL_PAGE).clamp(1, LARGEST_PAGE);
    let next = page.offset.saturating_add(limit);
    page.limit = Some(limit + 1);
    let items = context.store_with_runs()?.ask(request)?;
    let mut lines: Vec<_> =
        items.iter().take(limit as usize).map(|it| in_short(it).to_string()).collect();
    lines.extend(items.is_empty().then(|| "There are none.".to_owned()));
    lines.extend(
        (items.len() > limit as usize).then(|| format!("There are more, from `offset` {next}.")),
    );
    Ok(lines.join("\n"))
}

fn run_in_short(run: &RunSummary) -> Json {
    json!({
        "id": run.id,
        "graph": run.graph,
        "release": run.release,
        "started_at": run.started_at,
        "verdict": excerpt(&argus_forensics::verdict(run), LONGEST_SENTENCE),
    })
}

fn incident_in_short(incident: &Incident) -> Json {
    json!({
        "id": incident.id,
        "subject": incident.subject,
        "stage": incident.stage,
        "severity": incident.severity,
        "occurrences": incident.occurrences,
        "last_seen": incident.last_seen,
        "cause": excerpt(&incident.forensics.root_cause.explanation, LONGEST_SENTENCE),
    })
}

fn get_incident(context: &Context, arguments: Arguments) -> Result<String> {
    let incident = context.store_with_runs()?.ask(from_arguments::<GetIncident>(arguments)?)?;
    let Incident { forensics, recommendation, recurrence, regression, symptoms, .. } = &incident;
    let symptoms = symptoms.iter().take(USUAL_PAGE as usize);
    let plan = recommendation.plan.as_ref().map(|plan| &plan.summary);
    let details = json!({
        "root_cause": forensics.root_cause,
        "runs": recurrence,
        "regression": regression,
        "symptoms": Vec::from_iter(symptoms.map(|it| excerpt(&it.finding.message, LONGEST_SENTENCE))),
        "chain": forensics.chain,
        "guidance": recommendation.guidance,
        "commands": recommendation.commands,
        "proposed_fix": plan,
    });
    Ok(format!("{}\n{details}", incident_in_short(&incident)))
}

fn explain_run(context: &Context, arguments: Arguments) -> Result<String> {
    let GetRun { id } = from_arguments(arguments)?;
    prompt::brief(&context.load_run(&id)?, context)
}

fn conversation_schema() -> Arguments {
    let mut schema = schema_of::<GetRun>();
    let description = "The first message's index. By default they lie around the root cause.";
    schema["properties"]["offset"] =
        json!({"type": "integer", "minimum": 0, "description": description});
    schema
}

fn read_conversation(context: &Context, mut arguments: Arguments) -> Result<String> {
    let offset = arguments.remove("offset").unwrap_or_default();
    let offset: Option<usize> = serde_json::from_value(offset).context("`offset` is wrong")?;
    let GetRun { id } = from_arguments(arguments)?;
    let run = context.load_run(&id)?;
    let start = offset.unwrap_or_else(|| conversation::start_around_cause(&run, MESSAGES_AT_ONCE));
    let mut text = conversation::as_text(&run, start, MESSAGES_AT_ONCE, LONGEST_PART);
    text += &format!("The run has {} messages; `offset` chooses the first.", run.messages.len());
    Ok(text)
}
