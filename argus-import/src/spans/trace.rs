//! One trace's spans as a run.

use std::sync::Arc;

use argus_core::{Call, CallKind, Event, Failure, Status, Step, Transcript, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Role, Span, Trace};

/// How many of a span's ancestors count. It bounds the work, also where parents form a cycle.
const DEEPEST: usize = 256;

struct Tree<'a> {
    /// In order of starting, with a parent before its children.
    spans: Vec<&'a Span>,
    by_id: FxHashMap<&'a str, &'a Span>,
}

impl<'a> Tree<'a> {
    fn new(spans: &'a [Span]) -> Self {
        let by_id: FxHashMap<_, _> = spans.iter().map(|span| (&*span.id, span)).collect();
        let mut tree = Self { spans: Vec::new(), by_id };
        let mut spans: Vec<&Span> = tree.by_id.values().copied().collect();
        spans.sort_by_cached_key(|span| (span.start, tree.above(span).count(), &span.id));
        tree.spans = spans;
        tree
    }

    /// Its ancestors, nearest first.
    fn above(&self, span: &'a Span) -> impl Iterator<Item = &'a Span> {
        std::iter::successors(Some(span), |span| self.by_id.get(span.parent.as_deref()?).copied())
            .skip(1)
            .take(DEEPEST)
            .take_while(|outer| outer.id != span.id)
    }

    /// The spans of other instrumentations around the same call, nearest first.
    fn wrappers(&self, span: &'a Span) -> impl Iterator<Item = &'a Span> {
        self.above(span)
            .filter(|outer| outer.role != Role::Other)
            .take_while(|outer| outer.role == span.role)
            .filter(|outer| span.role == Role::Model || outer.name == span.name)
    }

    /// The spans that are steps. Where several wrap one call, only the innermost counts.
    fn work(&self) -> Vec<&'a Span> {
        let is_work = |span: &&Span| !matches!(span.role, Role::Agent | Role::Other);
        let mut wrappers = FxHashSet::default();
        let mut enclosing = FxHashSet::default();
        for span in self.spans.iter().copied().filter(is_work) {
            let nodes = self.above(span).filter(|outer| outer.role == Role::Node);
            wrappers.extend(nodes.chain(self.wrappers(span)).map(|outer| &outer.id));
            enclosing.extend(self.above(span).filter(is_work).map(|outer| &outer.id));
        }
        let work = self.spans.iter().copied().filter(is_work);
        let mut work: Vec<_> = work.filter(|span| !wrappers.contains(&span.id)).collect();
        work.sort_by_key(|span| match (enclosing.contains(&span.id), span.role) {
            // Some clocks tick by the millisecond, in which a tool may end and a model start.
            (false, _) => (span.start, span.end),
            // Some frameworks run tools inside the span of the model that asked for them.
            (true, Role::Model) => (span.start, 0),
            // A tool that runs a sub-agent gives its result after all that the sub-agent did.
            (true, _) => (span.end, span.end),
        });
        work
    }

    /// For each call that has a wrapper to itself, that wrapper. Attempts that failed do not count.
    fn sole_wrappers(&self, work: &[&'a Span]) -> FxHashMap<&'a str, &'a Span> {
        let mut inside = FxHashMap::<&str, (&Span, Vec<&Span>)>::default();
        for span in work.iter().filter(|it| it.failure().is_none()) {
            if let Some(outer) = self.wrappers(span).next() {
                inside.entry(&outer.id).or_insert((outer, Vec::new())).1.push(span);
            }
        }
        let sole = inside.into_values().filter(|(_, inner)| inner.len() == 1);
        sole.map(|(outer, inner)| (&*inner[0].id, outer)).collect()
    }

    /// The deepest span of the failure that ended the run. A root may stay green after a crash,
    /// so the sign is that something around the work failed, and no work came after.
    fn crash(&self, work: &[&'a Span]) -> Option<&'a Span> {
        let last = *work.last()?;
        let is_fatal = |span: &&Span| {
            span.failure().is_some()
                && span.end >= last.start
                && (!matches!(span.role, Role::Model | Role::Tool | Role::Retriever)
                    || span.parent.is_none())
        };
        let encloses_work = |span: &&Span| {
            span.role != Role::Other || self.above(last).any(|outer| outer.id == span.id)
        };
        let mut origin = self.spans.iter().copied().filter(encloses_work).find(is_fatal)?;
        let failed: Vec<&Span> = self
            .spans
            .iter()
            .copied()
            .filter(|span| span.failure().is_some() && span.end >= last.start)
            .collect();
        let mut visited = FxHashSet::default();
        while !matches!(origin.role, Role::Model | Role::Tool)
            && visited.insert(&origin.id)
            && let Some(inner) =
                failed.iter().rfind(|span| self.above(span).any(|outer| outer.id == origin.id))
        {
            origin = self
                .above(inner)
                .find(|outer| {
                    matches!(outer.role, Role::Model | Role::Tool)
                        && outer.failure().is_some()
                        && inner.role == Role::Other
                })
                .unwrap_or(inner);
        }
        Some(origin)
    }

    /// The nearest of the span and its ancestors for which `find` gives something.
    fn nearest(
        &self,
        span: &'a Span,
        find: impl Fn(&'a Span) -> Option<&'a String>,
    ) -> Option<String> {
        [span].into_iter().chain(self.above(span)).find_map(find).cloned()
    }

    fn call(&self, span: &'a Span) -> Call {
        let kind = match span.role {
            Role::Model => CallKind::Model,
            Role::Tool => CallKind::Tool,
            _ => CallKind::Retriever,
        };
        let id_of = |span: &Span| span.call_id.clone().unwrap_or_else(|| span.id.clone());
        // No two of these are equal, so calls without content never look like a loop.
        let unrecorded = || Value::placeholder(format!("content of {}", span.id));
        let content = |key| span.data.get(key).cloned().unwrap_or_else(unrecorded);
        let named = self.nearest(span, |span| span.node.as_ref());
        let mut call = Call::new(kind, &span.name);
        call.error = span.failure();
        call.usage = span.usage;
        call.agent = self.nearest(span, |span| span.agent.as_ref());
        call.parent = self.above(span).find(|outer| outer.role == Role::Tool).map(id_of);
        call.started_at = Some(span.started_at());
        call.duration_ms = Some(milliseconds(span));
        call.source_id = Some(span.id.clone());
        if kind == CallKind::Model {
            call.node = named.or(Some("model".to_owned()));
            call.tools = span.data.at("tools").clone();
            call.result = unrecorded();
        } else {
            let is_in_graph = self.above(span).any(|outer| outer.role == Role::Node);
            call.node = named.filter(|_| is_in_graph && call.error.is_none());
            call.id = (kind == CallKind::Tool).then(|| id_of(span));
            call.arguments = content("input");
            call.result = if call.error.is_some() { Value::NULL } else { content("output") };
        }
        call
    }

    fn step(&self, span: &'a Span, status: Status) -> Step {
        let name = self.nearest(span, |span| span.node.as_ref()).unwrap_or(span.name.clone());
        let mut step = Step::new(name, Value::NULL, span.data.at("output").clone());
        step.source_id = Some(span.id.clone());
        step.started_at = span.started_at();
        step.duration_ms = milliseconds(span);
        step.status = status;
        step.error = span.failure().filter(|_| status == Status::Failed);
        step
    }
}

fn milliseconds(span: &Span) -> f64 {
    span.ended_at().since(span.started_at()).as_micros() as f64 / 1000.0
}

/// Some exceptions are only control flow.
fn status_of(failure: Option<Failure>) -> Status {
    match failure.as_ref().map(|failure| &*failure.class) {
        Some("GraphInterrupt" | "NodeInterrupt") => Status::Interrupted,
        Some("CancelledError" | "GeneratorExit") => Status::Cancelled,
        Some("ParentCommand") | None => Status::Completed,
        Some(_) => Status::Failed,
    }
}

impl Trace {
    /// What happened in the trace `id`. `None` if no span is a call of a model or a tool, or a
    /// graph's node.
    pub fn transcript(&self, id: &str) -> Option<Transcript> {
        let spans = self.noted_spans();
        let tree = Tree::new(&spans);
        let mut work = tree.work();
        let mut transcript = self.opening(id, &tree, work.first()?);
        let crash = tree.crash(&work);
        let wrappers = tree.sole_wrappers(&work);
        work.extend(crash.filter(|crash| !work.iter().any(|span| span.id == crash.id)));
        let mut without_content = 0;
        for span in work {
            let completed = wrappers.get(&*span.id).map(|outer| span.completed_by(outer));
            let span = completed.as_ref().unwrap_or(span);
            let mut status = status_of(span.failure());
            if crash.is_some_and(|crash| crash.id == span.id) {
                transcript.ending.status = status;
                transcript.ending.error = span.failure().filter(|_| status == Status::Failed);
            } else if span.role == Role::Tool && status == Status::Failed {
                // Its error went back to the model.
                status = Status::Completed;
            }
            if !matches!(span.role, Role::Model | Role::Tool | Role::Retriever) {
                transcript.events.push(Event::Step(Box::new(tree.step(span, status))));
                continue;
            }
            let message = |position: &usize| self.messages.get(*position).map(Arc::clone);
            let history = span.history.as_ref().map(|all| all.iter().filter_map(message).collect());
            transcript.events.extend(history.map(Event::History));
            let reply = span.reply.as_ref().and_then(message).map(Arc::unwrap_or_clone);
            let mut call = Box::new(tree.call(span));
            call.error.take_if(|_| status_of(span.failure()) != Status::Failed);
            let has_content = reply.is_some() || call.result.as_placeholder().is_none();
            without_content += usize::from(!has_content && span.failure().is_none());
            transcript.events.push(Event::Call { call, reply, status });
        }
        if without_content > 0 {
            let calls = if without_content == 1 { "call" } else { "calls" };
            let unread = format!("{without_content} {calls} whose spans have no reply or result");
            transcript.run.summary.unread.push(unread);
        }
        Some(transcript)
    }

    fn opening(&self, id: &str, tree: &Tree<'_>, first: &Span) -> Transcript {
        let all = || tree.spans.iter().copied();
        let agents = || all().filter(|span| span.role == Role::Agent);
        let agent = agents().find(|agent| agent.node.is_some()).or(agents().next());
        let resource = first.data.at("resource");
        let name = agent.map(|agent| &*agent.name).or(resource.get_str("service.name"));
        let started_at = all().next().unwrap_or(first).started_at();
        let mut transcript = Transcript::new(id, name.unwrap_or(&first.name), started_at);
        transcript.ended_at = all().map(Span::ended_at).max().unwrap_or_default();
        let run = &mut transcript.run;
        run.summary.thread_id =
            all().find_map(|span| span.data.get("thread")).map(Value::to_string);
        // An agent's own span ends last, even if its parent is in another service.
        let is_partial = !all().any(|span| {
            span.parent.is_none()
                || span.role == Role::Agent
                    && tree.above(span).all(|outer| outer.role == Role::Other)
        });
        let root = all().find(|span| span.parent.is_none());
        let described = root.into_iter().chain(agents().next()).map(|it| it.data.at("metadata"));
        let mut keys = FxHashSet::from_iter(["spans", "partial"]);
        let attributes = ([resource].into_iter().chain(described).flat_map(Value::entries))
            .filter(|(key, _)| keys.insert(*key))
            .map(|(key, value)| (key, value.clone()));
        run.summary.metadata = Value::map(
            attributes
                .chain([("spans", (tree.spans.len() as u64).into())])
                .chain(is_partial.then_some(("partial", true.into()))),
        );
        run.summary.imported_size = Some(tree.spans.len() as u64);
        let question = |span: &Span| {
            let mut given = span.history.iter().flatten().filter_map(|at| self.messages.get(*at));
            Some(given.rfind(|message| message.role == argus_core::Role::User)?.text())
        };
        let input = |span: &Span| span.data.get("input").cloned().or_else(|| question(span));
        run.input = all().find_map(input).unwrap_or_default();
        // Its last word may be yet to come.
        if is_partial && tree.spans.last().is_some_and(|last| last.role != Role::Model) {
            transcript.ending.status = Status::Interrupted;
        }
        transcript
    }
}
