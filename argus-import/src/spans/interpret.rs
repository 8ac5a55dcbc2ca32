//! From a span in its producer's words to one in ours.

use argus_core::{Message, Usage, Value, excerpt};

use super::conventions::Reading;
use super::events::{self, Told};
use super::{Raw, Role, Span, Trace, envelopes, metadata};
use crate::messages::bodies;
use crate::messages::{self, genai};

type Data = Vec<(&'static str, Option<Value>)>;

impl Trace {
    pub(super) fn add(&mut self, raw: Raw) {
        let reading = Reading::new(&raw.attributes);
        let node = reading.find(|it, span| (it.node)(span).filter(|node| !node.is_empty()));
        let own_name = raw.attributes.get_str("gen_ai.task.name").unwrap_or(&raw.name);
        let role = match reading.role(&raw) {
            Role::Agent | Role::Other if node == Some(own_name) => Role::Node,
            role => role,
        };
        let agent = reading.text(|it| it.agent);
        let mut span = Span {
            start: raw.start,
            end: raw.end,
            role,
            node: node.or(agent).map(str::to_owned),
            agent: agent
                .or_else(|| reading.find(|it, span| (it.graph_agent)(span)))
                .map(Into::into),
            ..Span::default()
        };
        let mut data = vec![
            ("resource", (role != Role::Other).then(|| raw.resource.clone())),
            ("thread", reading.value(|it| it.thread).cloned()),
        ];
        if raw.parent.is_none() || role == Role::Agent {
            data.push((
                "metadata",
                Some(metadata::of(&raw.attributes)).filter(|it| !it.is_empty()),
            ));
        }
        let mut failed = raw.failed.clone();
        failed =
            failed.or_else(|| reading.find(|it, span| (it.has_failed)(span).then(String::new)));
        let name = match role {
            Role::Model => {
                self.read_model(&mut span, &mut data, &raw, &reading);
                reading.text(|it| it.model)
            }
            Role::Tool | Role::Retriever => {
                read_tool(&mut span, &mut data, &mut failed, &raw, &reading);
                reading.text(|it| it.tool).or(Some(tool_name(&raw.name)))
            }
            Role::Node => {
                let update = output(&reading).map(|output| envelopes::open(output).content);
                data.push(("output", update.filter(|update| update.get("messages").is_none())));
                None
            }
            Role::Agent => {
                data.push(("input", input(&reading).map(|input| envelopes::open(input).content)));
                span.agent.as_deref()
            }
            Role::Other => None,
        };
        // An HTTP span may be named after its URL, whose query is no part of a name.
        span.name = excerpt(name.unwrap_or(&raw.name).split('?').next().unwrap_or_default(), 200);
        data.push(("error", failed.map(|message| error(&raw, &message))));
        span.data = Value::map(data.into_iter().filter_map(|(key, value)| Some((key, value?))));
        self.spans.push(Span { id: raw.id, parent: raw.parent, ..span });
    }

    /// A convention's own messages come first, then the span's events, then the provider's bodies.
    fn read_model(&mut self, span: &mut Span, data: &mut Data, raw: &Raw, reading: &Reading<'_>) {
        let told = told(raw);
        let history = (reading.find(|it, span| (it.history)(span)))
            .or(Some(told.history).filter(|history| !history.is_empty()))
            .or_else(|| bodies::history(&input(reading)?));
        let reply = reading.find(|it, span| (it.reply)(span)).or(told.reply);
        let response = reply.is_none().then(|| output(reading)).flatten().unwrap_or_default();
        let reply = reply.or_else(|| bodies::reply(&response));

        let counted = reading.find(|it, span| Some((it.usage)(span)).filter(|it| it.total() > 0));
        let reported = bodies::usage_in(&response);
        let with_cache = |it: Usage| it.with_cached(it.cached_tokens.max(reported.cached_tokens));
        span.usage = counted.map_or(reported, with_cache);

        let is_recorded =
            |all: &Vec<Message>| !all.is_empty() && !all.iter().any(genai::is_withheld);
        span.history = history
            .filter(is_recorded)
            .map(|all| all.into_iter().map(|it| self.keep(it)).collect());
        span.reply = reply.filter(|reply| !genai::is_withheld(reply)).map(|mut reply| {
            let reason = reading.value(|it| it.finish_reason);
            let reason = reason.and_then(|reason| reason.item(0).unwrap_or(reason).as_str());
            reply.finish_reason = reason.map(|it| it.replace('-', "_")).or(reply.finish_reason);
            self.keep(reply)
        });
        let tools = reading.find(|it, span| (it.tools)(span));
        data.push(("tools", tools.as_ref().map(messages::tools)));
    }
}

fn read_tool(
    span: &mut Span,
    data: &mut Data,
    failed: &mut Option<String>,
    raw: &Raw,
    reading: &Reading<'_>,
) {
    let told = told(raw);
    let is_recorded = |it: &Value| it.as_placeholder().is_none() && !genai::is_stand_in(it);
    let arguments = input(reading).filter(is_recorded).map(|input| envelopes::open(input).content);
    let result = output(reading).filter(is_recorded).map(envelopes::open);
    let content = (result.as_ref().map(|result| result.content.clone()))
        .or_else(|| events::result(told.reply.as_ref()?));
    if result.as_ref().is_some_and(|result| result.is_error)
        || failed.as_ref().is_some_and(String::is_empty)
    {
        let said = content.as_ref().map(Value::to_string);
        *failed =
            failed.take().filter(|message| !message.is_empty()).or(said).or(Some(String::new()));
    }
    let call_id = reading.find(|it, span| (it.call_id)(span).filter(|id| !id.is_empty()));
    span.call_id = call_id.map(str::to_owned).or_else(|| result?.call_id);
    data.push(("input", arguments.or_else(|| events::arguments(told.history.first()?))));
    data.push(("output", content));
}

fn input(reading: &Reading<'_>) -> Option<Value> {
    reading.find(|it, span| (it.input)(span))
}

fn output(reading: &Reading<'_>) -> Option<Value> {
    reading.find(|it, span| (it.output)(span))
}

fn told(raw: &Raw) -> Told {
    events::read(raw.events.iter().map(|(name, fields)| (&**name, fields)))
}

/// The tool that a span is named after.
pub(crate) fn tool_name(span: &str) -> &str {
    let prefixes = ["execute_tool ", "running tool: ", "Tool: "];
    prefixes.iter().find_map(|prefix| span.strip_prefix(prefix)).unwrap_or(span)
}

fn error(raw: &Raw, status: &str) -> Value {
    let exception = raw.events.iter().rfind(|(name, _)| name == "exception");
    let field = |key| exception.and_then(|(_, fields)| fields.get_str(key));
    let class = field("exception.type").or(raw.attributes.get_str("error.type"));
    let class = class.and_then(|class| class.rsplit('.').next()).unwrap_or("Error");
    let message = field("exception.message").unwrap_or(status);
    let own = matches!(class, "Error" | "Exception").then(|| python_repr(message)).flatten();
    let (class, message) = own.unwrap_or((class, message));
    Value::map([("type", class.into()), ("message", message.into())])
}

/// LangChain's tracers write an exception as `Class('message')`, and then its traceback.
fn python_repr(text: &str) -> Option<(&str, &str)> {
    let repr = text.split("Traceback (most recent call last)").next()?.trim_end();
    let (class, arguments) = repr.strip_suffix(')')?.split_once('(')?;
    let is_class =
        class.starts_with(char::is_uppercase) && class.chars().all(char::is_alphanumeric);
    let unquoted = ['\'', '"'].iter().find_map(|it| arguments.strip_prefix(*it)?.strip_suffix(*it));
    is_class.then_some((class, unquoted.unwrap_or(arguments)))
}
