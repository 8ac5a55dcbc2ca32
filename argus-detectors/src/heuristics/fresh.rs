//! The parts of an update that the step itself produced.

use std::fmt;
use std::ops::Range;

use argus_core::{Call, CallKind, Kind, Message, Role, Step, Value};

/// Where a value sits in an update. List positions are not part of it.
#[derive(Clone, Copy)]
pub(crate) struct Path<'a> {
    pub(crate) field: &'a str,
    pub(crate) key: &'a str,
    pub(crate) in_list: bool,
    parent: Option<&'a Path<'a>>,
    /// What the input held in this place.
    before: Option<&'a Value>,
}

impl<'a> Path<'a> {
    pub(crate) fn of(field: &'a str) -> Self {
        Self { field, key: field, in_list: false, parent: None, before: None }
    }

    /// The positions of the children of `value`. In a large one, only of those that are new.
    pub(crate) fn fresh_in(&self, value: &Value) -> impl Iterator<Item = usize> + use<> {
        let before = self.before.filter(|_| value.series().is_some());
        let spans = before.map(|before| value.spans_since(before));
        let all = spans.is_none().then(|| 0..value.len());
        let new = spans.into_iter().flatten().filter(|span| span.was_at.is_none());
        new.map(|span| span.range).chain(all).flatten()
    }

    pub(crate) fn is_top(&self) -> bool {
        self.parent.is_none()
    }

    pub(crate) fn any_key(&self, test: &impl Fn(&str) -> bool) -> bool {
        test(self.key) || self.parent.is_some_and(|parent| parent.any_key(test))
    }
}

impl fmt::Display for Path<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.parent {
            Some(parent) => write!(f, "{parent}.{}", self.key),
            None => f.write_str(self.key),
        }
    }
}

/// Visits what the update holds and the input did not hold in the same place, outermost first.
/// `visit` returns whether to look inside the value. Messages are left to the conversation's rules.
pub(crate) fn walk(step: &Step, visit: &mut impl FnMut(&Path<'_>, &Value) -> bool) {
    for (field, value) in step.state_update() {
        descend(&Path { before: step.input.get(field), ..Path::of(field) }, value, visit);
    }
}

fn descend(path: &Path<'_>, value: &Value, visit: &mut impl FnMut(&Path<'_>, &Value) -> bool) {
    let is_message = value.class().is_some_and(|class| class.ends_with("Message"));
    if is_message || path.before == Some(value) || !visit(path, value) {
        return;
    }
    if !matches!(value.kind(), Kind::List | Kind::Map) {
        return;
    }
    // A large value that has gained as many children as are new has replaced none.
    let has_only_grown = |before: &&Value| {
        value.series().is_some() && before.len() + path.fresh_in(value).count() == value.len()
    };
    let earlier = path.before.filter(|before| !has_only_grown(before));
    for index in path.fresh_in(value) {
        if let Some(item) = value.item(index) {
            let before = earlier.and_then(|list| list.item(index));
            descend(&Path { in_list: true, before, ..*path }, item, visit);
        } else if let Some((key, child)) = value.entry(index) {
            let before = earlier.and_then(|map| map.get(key));
            descend(&Path { key, parent: Some(path), before, ..*path }, child, visit);
        }
    }
}

/// Whether the step was given `value` somewhere in its input, and so only passed it on.
pub(crate) fn was_given(step: &Step, value: &Value) -> bool {
    let holds_it = &mut |given: &Value| match (given.as_str(), value.as_str()) {
        (Some(given), Some(text)) => given.contains(text.split(". ").next().unwrap_or(text)),
        _ => given == value,
    };
    !step.calls.iter().any(|call| call.result == *value) && step.input.any(holds_it)
}

/// The step's last model call that returned. Earlier ones were retried or built upon.
pub(crate) fn last_reply(step: &Step) -> Option<&Call> {
    step.calls.iter().rfind(|call| call.kind == CallKind::Model && call.error.is_none())
}

/// The step's last message, if that is an answer and not a request for tools.
pub(crate) fn closing_message(step: &Step) -> Option<&Message> {
    step.said.last().filter(|it| it.role == Role::Assistant && !it.asks_for_tools())
}

/// A text that a step wrote.
pub(crate) struct Writing<'a> {
    pub(crate) path: &'a Path<'a>,
    pub(crate) value: &'a Value,
    pub(crate) text: &'a str,
}

impl Writing<'_> {
    /// The bytes that the step added, if the text has only grown, and otherwise all of them.
    pub(crate) fn added(&self) -> Range<usize> {
        let before = self.path.before.filter(|_| self.value.series().is_some());
        let added = before.and_then(|before| {
            let spans = self.value.spans_since(before).into_iter();
            let mut new = spans.filter(|span| span.was_at.is_none()).map(|span| span.range);
            new.find(|range| before.len() + range.len() == self.text.len())
        });
        added.unwrap_or(0..self.text.len())
    }

    /// The text, without what the step only carried over.
    pub(crate) fn own_part(&self) -> Value {
        let added = self.text.get(self.added()).filter(|added| added.len() < self.text.len());
        added.map_or_else(|| self.value.clone(), Value::from)
    }

    /// Whether it is, holds or is part of a model's reply in this step.
    pub(crate) fn is_from_model(&self, step: &Step) -> bool {
        let mine = self.text.trim();
        let models = step.calls.iter().filter(|call| call.kind == CallKind::Model);
        models.filter_map(|call| call.result.as_str()).map(str::trim).any(|reply| {
            if reply.is_empty() || mine.is_empty() {
                reply == mine
            } else {
                reply.contains(mine) || mine.contains(reply)
            }
        })
    }
}

/// Visits the texts that are new in the state.
pub(crate) fn writings(step: &Step, mut visit: impl FnMut(Writing<'_>)) {
    walk(step, &mut |path, value| {
        if let Some(text) = value.as_str() {
            visit(Writing { path, value, text });
        }
        // A retrieved document is somebody else's writing.
        value.get("page_content").is_none()
    });
}

/// Whether `test` holds for a text that the step wrote, in the state or as a reply.
pub(crate) fn says(step: &Step, test: impl Fn(&str) -> bool) -> bool {
    let mut replies = step.said.iter().filter(|message| message.role == Role::Assistant);
    let mut says = replies.any(|reply| reply.text().as_str().is_some_and(&test));
    writings(step, |writing| says = says || test(writing.text));
    says
}
