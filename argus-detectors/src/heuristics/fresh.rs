//! The parts of an update that the step itself produced.

use std::fmt;

use argus_core::{Call, CallKind, Role, Step, Value};

/// Where a value sits in an update. List positions are not part of it.
#[derive(Clone, Copy)]
pub(crate) struct Path<'a> {
    pub(crate) field: &'a str,
    pub(crate) key: &'a str,
    pub(crate) in_list: bool,
    parent: Option<&'a Path<'a>>,
}

impl<'a> Path<'a> {
    pub(crate) fn of(field: &'a str) -> Self {
        Self { field, key: field, in_list: false, parent: None }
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
        descend(&Path::of(field), value, step.input.get(field), visit);
    }
}

fn descend(
    path: &Path<'_>,
    value: &Value,
    before: Option<&Value>,
    visit: &mut impl FnMut(&Path<'_>, &Value) -> bool,
) {
    let is_message = value.class().is_some_and(|class| class.ends_with("Message"));
    if is_message || before == Some(value) || !visit(path, value) {
        return;
    }
    for (index, item) in value.items().enumerate() {
        let earlier = before.and_then(|list| list.item(index));
        descend(&Path { in_list: true, ..*path }, item, earlier, visit);
    }
    for (key, child) in value.entries() {
        let inner = Path { key, parent: Some(path), ..*path };
        descend(&inner, child, before.and_then(|map| map.get(key)), visit);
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

/// A text that a step wrote.
pub(crate) struct Writing<'a> {
    pub(crate) path: &'a Path<'a>,
    pub(crate) value: &'a Value,
    pub(crate) text: &'a str,
}

impl Writing<'_> {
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
