//! The runs of a thread, read as one conversation.

use argus_core::{Message, Role, Run, RunSummary};
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

/// What one run added to its thread.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Turn {
    /// The run.
    pub run: RunSummary,
    /// Its messages, without the history that it was given.
    pub messages: Vec<Message>,
}

/// `runs` come oldest first, and one at a time, since each may hold the whole history.
pub fn turns_of<E>(runs: impl IntoIterator<Item = Result<Run, E>>) -> Result<Vec<Turn>, E> {
    let mut said = FxHashSet::default();
    let turn = |run: Result<Run, E>| {
        let Run { summary, messages, .. } = run?;
        // A user may say "yes" twice, so only what a model or a tool said marks the history's end.
        let is_repeated = |message: &Message| said.contains(&message.digest());
        let given = messages.iter().take_while(|message| message.step.is_none());
        let history = given.enumerate().filter(|(_, message)| {
            matches!(message.role, Role::Assistant | Role::Tool) && is_repeated(message)
        });
        let start = history.last().map_or(0, |(at, _)| at + 1);
        let is_new = |(at, message): &(usize, Message)| match message.role {
            Role::System => !is_repeated(message),
            _ => *at >= start || !is_repeated(message),
        };
        let messages: Vec<_> =
            messages.into_iter().enumerate().filter(is_new).map(|it| it.1).collect();
        said.extend(messages.iter().map(Message::digest));
        Ok(Turn { run: summary, messages })
    };
    runs.into_iter().map(turn).collect()
}
