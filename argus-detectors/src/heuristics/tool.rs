//! What a tool's name and arguments say about what it does.

use argus_core::Value;

use super::names::{
    CHANGES, COMMANDS, CREATES, EXECUTES, FINISHES, POLLING, PROGRAMS, READS, SENDS, words,
};
use super::{head, pattern};

pattern!(
    HANDOFF,
    r"(?i-u)^(transfer|hand_?off|delegate|route|switch)[\s_-]*(back[\s_-]*)?to[\s_A-Z-]|^hand_?off$"
);
pattern!(SLEEP, r"(?i-u)^\s*(sleep|start-sleep|wait)\s+[!-~]*\d");

/// What a tool does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Effect {
    Reads,
    /// Each success makes one more.
    Creates,
    /// Each success sends one more.
    Sends,
    /// It changes or removes what is there.
    Changes,
    /// It runs what the model wrote, so that failures are part of the work.
    Runs,
    HandsOff,
    Unknown,
}

impl Effect {
    /// The first verb in the name decides: `calendar.create_event` creates.
    pub(crate) fn of(name: &str, arguments: &Value) -> Self {
        let name = own_name(name);
        if HANDOFF.is_match(name) {
            return Self::HandsOff;
        }
        let verbs = [
            (READS, Self::Reads),
            (CREATES, Self::Creates),
            (SENDS, Self::Sends),
            (CHANGES, Self::Changes),
        ];
        let by_verb =
            words(name).find_map(|word| Some(verbs.iter().find(|(all, _)| all.has(word))?.1));
        let takes_command =
            || arguments.entries().any(|(key, _)| COMMANDS.has(key) || key == "code");
        let executes_program = EXECUTES.names(name)
            && (words(name).count() == 1 || PROGRAMS.names(name) || takes_command());
        // Some logs name a call after the first word of its command line.
        let is_command_line = arguments
            .get_str("command")
            .is_some_and(|line| line.split_whitespace().next() == Some(name));
        match by_verb {
            _ if COMMANDS.names(name) || executes_program || is_command_line => Self::Runs,
            Some(effect) => effect,
            None if takes_command() || words(name).next() == Some("run") => Self::Runs,
            None => Self::Unknown,
        }
    }

    pub(crate) fn writes(self) -> bool {
        matches!(self, Self::Creates | Self::Sends | Self::Changes)
    }
}

/// A tool's name without its server's or its module's.
pub(crate) fn own_name(name: &str) -> &str {
    let name = name.rsplit("__").next().unwrap_or(name);
    name.rsplit(['.', ':', '/']).next().unwrap_or(name)
}

/// Whether the call only lets time pass.
pub(crate) fn waits(name: &str, arguments: &Value) -> bool {
    let sleeps = |part: &Value| part.as_str().is_some_and(|text| SLEEP.is_match(head(text, 40)));
    POLLING.names(name) || arguments.any(&mut |part| sleeps(part))
}

/// Whether the call ends the run. A tool that is named like a class takes a structured answer.
pub fn finishes(name: &str, arguments: &Value) -> bool {
    let name = own_name(name);
    let effect = Effect::of(name, arguments);
    let is_schema = name.starts_with(char::is_uppercase) && effect == Effect::Unknown;
    let has_other_job = effect.writes() || effect == Effect::Reads;
    is_schema || FINISHES.names(name) && (words(name).count() == 1 || !has_other_job)
}

/// The agent that takes over after this call, if it is a handoff.
pub fn handed_to<'a>(name: &'a str, arguments: &'a Value) -> Option<&'a str> {
    let name = own_name(name);
    let named = name.get(HANDOFF.find(name)?.end() - 1..)?.trim_start_matches(['_', '-', ' ']);
    let given = arguments.entries().find(|(key, _)| key.to_lowercase().contains("agent"));
    Some(given.and_then(|(_, agent)| agent.as_str()).unwrap_or(if named.len() > 1 {
        named
    } else {
        name
    }))
}

/// Whether a command, such as `submit`, is an agent's way to end its run.
pub(crate) fn is_closing_command(arguments: &Value) -> bool {
    arguments
        .children()
        .filter_map(Value::as_str)
        .any(|text| words(head(text, 60)).any(|word| FINISHES.has(word)))
}
