//! What a call in a node's own code does to the world, going by its name.

use argus_core::{Action, Call, CallKind, Value};

use super::names::{BOOKKEEPING, CHANGES, CREATES, IN_MEMORY, OPTIONAL, READS, SENDS, STORES};
use super::names::{STORED, TALLY, Vocabulary, words};
use super::tool::{Effect, own_name};
use super::{head, pattern};

pattern!(REPEAT_KEY, r"(?i-u)idempoten|dedup|^key$|request_id");
pattern!(WAS_REPEAT, r"(?i-u)\b(already|duplicate|exists|existing|no-?op|unchanged|skipped)\b");

/// Whether a run is right without the call or the field of this name.
pub(crate) fn is_side_job(name: &str) -> bool {
    BOOKKEEPING.names(name) || OPTIONAL.names(name)
}

/// The verb of a call that changes something. `attempt` is its name, and any text that it was given.
pub(crate) fn verb_of(attempt: &str) -> Option<String> {
    let (name, text) = attempt.split_once(' ')?;
    if is_side_job(name) {
        return None;
    }
    // `tool.invoke` goes by the tool, and `cursor.execute` by its statement.
    let all = words(own_name(name)).chain(words(name)).chain(words(text).take(1));
    let verbs = [READS, CREATES, SENDS, CHANGES, STORES];
    let verb = all.into_iter().find(|word| verbs.iter().any(|known| known.has(word)))?;
    (!READS.has(verb)).then(|| verb.to_lowercase())
}

/// Whether a word in a node's name has the stem of one in `attempt`.
pub(crate) fn is_named_after(node: &str, attempt: &str) -> bool {
    let stem = |word: &str| word.get(..5).map(str::to_lowercase);
    words(node).filter_map(stem).any(|own| words(attempt).filter_map(stem).any(|it| it == own))
}

/// Whether `text` says that the job of a call with this verb was done.
pub(crate) fn is_reported(verb: &str, text: &str) -> bool {
    let said: Vec<_> = words(head(text, 600)).map(str::to_lowercase).collect();
    let is_past = |word: &String| match verb {
        "send" | "notify" | "post" if ["sent", "emailed", "delivered"].contains(&&**word) => true,
        "pay" => word == "paid",
        _ if STORES.has(verb) && STORED.has(word) => true,
        _ => word.ends_with("ed") && word.starts_with(verb.trim_end_matches(['e', 'y'])),
    };
    said.iter().any(is_past) && !said.iter().any(|word| matches!(&**word, "not" | "no" | "will"))
}

/// Whether each time that the code makes this call, there is one more of something.
pub(crate) fn adds_up(action: &Action) -> bool {
    let name = &*action.name;
    let is_a_record = words(name).any(|word| word.eq_ignore_ascii_case("audit"));
    if !is_a_record && (is_side_job(name) || TALLY.names(name)) {
        return false;
    }
    let own: Vec<_> = words(own_name(name)).collect();
    // `format_reply` and `refund_amount` send nothing, and `create_prompt` stays in memory.
    let is_verb = |verbs: &Vocabulary| {
        own.first().is_some_and(|first| verbs.has(first))
            && !own.iter().any(|word| IN_MEMORY.has(word))
    };
    match Effect::of(name, &Value::NULL) {
        // A file is opened to be read, and a ticket to be kept.
        Effect::Reads => action.adds_outside && own.first() == Some(&"open"),
        _ if is_verb(SENDS) => true,
        _ if is_verb(CREATES) && name.contains('.') && own.len() > 1 => true,
        _ => action.adds_outside,
    }
}

/// Whether a tool call succeeded, and would add one more of something if it were made again.
pub(crate) fn has_added(call: &Call) -> bool {
    call.kind == CallKind::Tool
        && call.error.is_none()
        && matches!(Effect::of(&call.name, &call.arguments), Effect::Creates | Effect::Sends)
        && !call.arguments.entries().any(|(key, _)| REPEAT_KEY.is_match(key))
}

/// Whether a tool knew that `again` repeated `first`: it says so, or gives the same id back.
pub(crate) fn was_recognised(first: &Call, again: &Call) -> bool {
    let result = again.result.to_string();
    let arguments = again.arguments.to_string();
    let mut numbers = result.split(|c: char| !c.is_ascii_digit());
    WAS_REPEAT.is_match(head(&result, 400))
        || first.result == again.result && numbers.any(|number| !arguments.contains(number))
}
