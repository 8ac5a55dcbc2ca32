//! What came of a tool call: by its flags and its structure first, and by its words last.

use argus_core::{Call, Kind, Value};

use super::names::{EVIDENCE, LOGS, NEXT_PAGE, STATUS, words};
use super::tool::Effect;
use super::{failure, head, pattern, prose};

pattern!(FLAGGED, r#"(?i-u)\bis_?error['"]?\s*[=:]\s*true\b"#);
pattern!(
    EXIT_STATUS,
    r"(?i-u)(exit(ed)?[\s_]*(with\s)?(code|status)|return_?code)[\s:=>]*[1-9]|^[\w/.-]+:\s[ -~]*(not found|no such file|syntax error|denied|cannot|invalid|unrecognized|missing)"
);
pattern!(
    UNKNOWN_TOOL,
    r"(?ix-u) not \s an? \s (valid|known|registered) \s (tool|function) | (unknown|no \s such|invalid) \s (tool|function) \b
      | (tool|function) \s [!-~]* \s? (was \s|is \s)? (not \s found|does \s not \s exist)"
);
pattern!(
    INVALID,
    r"(?ix-u) \b( invalid | not \s (a \s)? valid | malformed | validation | must \s (be|have|contain|match|not) | (is|are|field) \s required
      | missing \s \w | not \s (provided|recogni[sz]ed) | unexpected \s (keyword|argument) | expected \s | unknown | ambiguous
      | bad | wrong | incorrect | unrecogni[sz]ed | should \s (be|have) | is \s not \s an? \s | syntax | (could \s not|failed \s to|unable \s to) \s parse | format | does \s not \s match )"
);
pattern!(
    MISFIT,
    r"(?ix-u) validation \s? error | field \s required | required \s (\w+\s)? (property|argument|parameter) | unexpected \s (keyword|argument)
      | invalid \s (input|arguments?|parameters?|json) \s (for|to|in) \s | input \s should \s be | error \s invoking \s tool \s [!-~]+ \s with \s kwargs"
);
pattern!(
    NOT_FOUND,
    r"(?i-u)\b(not\s(be\s)?found|does\s?n[o']t exist|no such|could\s?n[o']t find|cannot find)\b"
);
pattern!(
    OUTAGE,
    r"(?ix-u) \b( (did|does|is) \s? n[o']t \s (answer|respond|reply)(ing)? | timed \s out | unreachable | something \s went \s wrong
      | (service|server|api|system|backend|database|gateway) \s (is \s)? (\w+ly \s)? (unavailable|down|offline|overloaded)
      | temporarily \s unavailable | (try|retry) \s (again \s)? later | connection \s (refused|reset|failed|lost|error)
      | (could \s not|couldn't|unable \s to|failed \s to|cannot) \s (be \s)? (connect|reach|retriev|fetch|load|complet|process)\w* )\b"
);
pattern!(
    REFUSED,
    r"(?ix-u) \b( cannot | can't | could \s? n[o']t | unable | fail(ed|ure) | denied | declined | refused | rejected | forbidden
      | not \s (allowed|permitted|possible|enough|eligible|authori[sz]ed|available|supported) | insufficient | unsuccessful
      | (was|were|has|have) \s not )\b"
);
pattern!(
    DECLINED,
    r"(?ix-u) \b(user|human|reviewer|operator|approver|person) \b [\w\s]{0,20} \b(reject|den(y|i)|declin|cancel|refus|abort|interrupt|doesn't \s want|did \s not \s approve)
      | \b(rejected|denied|declined|cancell?ed|interrupted|not \s approved) \s by \s (the \s|a \s)? (user|human|reviewer|operator|approver)
      | \btool \s (call|execution|use) \s (was \s)? (not \s approved|denied|rejected|declined) \.? $"
);
pattern!(
    NOTHING,
    r"(?ix-u) ^ ( (sorry, \s)? (no|zero|0) \s ([\w'-]+ \s){0,4}? (found|match\w*|results?|available|returned|exists?) \b
      | (\w+ \s){0,3} (found|returned|matched) \s (no|nothing|0|zero) \b | nothing \s (was \s)? (found|matche[sd])
      | (\w+ \s){0,3} did \s? n[o']t \s (find|return|match) \s any )"
);
pattern!(HOLLOW, r"(?-u)^[\[(\s]*(?:(?:None|null|''|\(\))[,\s]*)+[\])\s]*$");
pattern!(LOG_LINE, r"(?-u)^\[?(ERROR|FATAL|CRITICAL)\b");
pattern!(SUCCESS, r"(?i-u)\b(success(ful(ly)?)?|succeeded)\b");

/// A longer text is data, whatever words it has.
const LONGEST_PROSE: usize = 300;
const LARGEST_RECEIPT: usize = 4;
const LONGEST_LITERAL: usize = 2000;

/// What came of a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Outcome {
    Worked,
    /// It looked, and found nothing.
    Empty,
    /// It has been taken on, and is not done.
    Pending,
    /// A person turned it down.
    Declined,
    Failed(Cause),
}

/// Why a call failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Cause {
    /// There is no such tool.
    UnknownTool,
    /// Its arguments are not JSON.
    Unparsed,
    /// Its arguments do not fit the tool's schema.
    Misfit,
    /// The tool finds fault with a value.
    Invalid,
    /// It names something that is not there.
    NotFound,
    /// The tool itself is out of order.
    Outage,
    /// The system's own rules do not allow it.
    Refused,
}

impl Outcome {
    pub(crate) fn is_failure(self) -> bool {
        matches!(self, Self::Failed(_))
    }

    /// `gives_data` says that the same tool has answered with data before, and not in words.
    pub(crate) fn of(call: &Call, effect: Effect, gives_data: bool) -> Self {
        let result = as_data(&call.result);
        let text = result.as_str().map(str::trim);
        let sentence = text.filter(|text| text.len() <= LONGEST_PROSE && !SUCCESS.is_match(text));
        let is_log = effect == Effect::Reads && LOGS.names(&call.name);
        if call.error.is_none() && is_log && text.is_some_and(|text| LOG_LINE.is_match(text)) {
            return Self::Worked;
        }
        let is_marked = call.error.is_some() || is_marked(&result, call, effect);
        if is_marked || sentence.is_some_and(|text| reports_trouble(text, effect, gives_data)) {
            let said = call
                .error
                .as_ref()
                .map_or_else(|| super::leaves(&result).join(" "), |error| error.message.clone());
            let said = head(&said, 600);
            let is_exception = call.error.as_ref().is_some_and(|error| error.class != "ToolError");
            return if DECLINED.is_match(said) {
                Self::Declined
            } else {
                Self::Failed(cause(said, is_exception))
            };
        }
        if sentence.is_some_and(|text| DECLINED.is_match(text)) && effect != Effect::Reads {
            return Self::Declined;
        }
        let is_blank = text == Some("") || result.is_null();
        if !effect.writes()
            && (is_nothing(&result) && !is_blank || is_blank && effect == Effect::Reads)
        {
            return Self::Empty;
        }
        // A tool that changes a record often returns all of it, with the record's own status.
        let is_record = effect == Effect::Changes && result.entry(LARGEST_RECEIPT).is_some();
        if is_pending(&result) && !is_record { Self::Pending } else { Self::Worked }
    }
}

/// What a tool call gave.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Yield {
    /// A result.
    Something,
    /// An empty one.
    Nothing,
    /// An exception, or a result that reports one.
    Failure,
    /// No verdict yet, or a person turned it down.
    Undecided,
}

/// What a tool call gave, judged by itself.
pub fn yield_of(call: &Call) -> Yield {
    match Outcome::of(call, Effect::of(&call.name, &call.arguments), false) {
        Outcome::Worked => Yield::Something,
        Outcome::Empty => Yield::Nothing,
        Outcome::Failed(_) => Yield::Failure,
        Outcome::Pending | Outcome::Declined => Yield::Undecided,
    }
}

/// Whether a person turned the call down, so that its tool never ran.
pub fn was_declined(call: &Call) -> bool {
    Outcome::of(call, Effect::Unknown, false) == Outcome::Declined
}

/// A short text that is JSON, or a dict that Python printed, as data.
pub fn as_data(result: &Value) -> Value {
    let literal = result
        .as_str()
        .filter(|text| text.len() <= LONGEST_LITERAL && text.starts_with(['{', '[']));
    let parsed = literal.and_then(|text| {
        let as_json = || {
            text.replace('\'', "\"")
                .replace(": None", ": null")
                .replace(": True", ": true")
                .replace(": False", ": false")
        };
        serde_json::from_str(text).or_else(|_| serde_json::from_str(&as_json())).ok()
    });
    parsed.unwrap_or_else(|| result.clone())
}

fn is_marked(result: &Value, call: &Call, effect: Effect) -> bool {
    if let Some(text) = result.as_str() {
        let ends = [head(text, 200), super::tail(text, 100)];
        return failure::is_error_text(text)
            || ends.iter().any(|end| {
                FLAGGED.is_match(end) || effect == Effect::Runs && EXIT_STATUS.is_match(end)
            });
    }
    let has_exited = |(key, value): (&str, &Value)| {
        matches!(key, "exit_code" | "exitCode" | "returncode")
            && value.as_i64().is_some_and(|code| code > 0)
    };
    let wrapped = ["result", "data", "response", "body", "output", "metadata"]
        .iter()
        .filter_map(|key| result.get(key));
    let only_item = result.item(0).filter(|_| result.len() == 1);
    let mut maps = [result].into_iter().chain(wrapped).chain(only_item);
    maps.any(|map| {
        map.entries().any(has_exited)
            || result.len() == 1 && map.as_str().is_some_and(failure::is_error_text)
            || failure::failing_entry(map).is_some()
                && !(effect == Effect::Reads && is_record_of_failure(map, &call.arguments))
    })
}

/// Whether `record` is the one that was asked for, of something else that failed, such as a build.
fn is_record_of_failure(record: &Value, arguments: &Value) -> bool {
    let is_failed =
        |status: &str| ["failed", "failure"].iter().any(|word| status.eq_ignore_ascii_case(word));
    failure::failing_entry(record).and_then(|(_, status)| status.as_str()).is_some_and(is_failed)
        && record.children().any(|part| arguments.children().any(|asked| asked == part))
        && !record.any(&mut |part| part.as_str().is_some_and(failure::is_technical))
}

/// From a tool that reads, "the door cannot be opened" may be the very thing that was asked.
fn reports_trouble(sentence: &str, effect: Effect, gives_data: bool) -> bool {
    let is_short = sentence.len() <= 80 && !sentence.contains('\n');
    match effect {
        Effect::Runs => is_short && OUTAGE.is_match(sentence),
        _ if sentence.contains('\n') => false,
        _ if OUTAGE.is_match(sentence) || UNKNOWN_TOOL.is_match(sentence) => true,
        _ if effect.writes() || gives_data => {
            [&INVALID, &NOT_FOUND, &REFUSED].iter().any(|words| words.is_match(sentence))
        }
        _ => is_short && NOT_FOUND.is_match(sentence),
    }
}

fn cause(said: &str, is_exception: bool) -> Cause {
    match () {
        () if UNKNOWN_TOOL.is_match(said) => Cause::UnknownTool,
        () if MISFIT.is_match(said) => Cause::Misfit,
        () if OUTAGE.is_match(said) || failure::is_rate_limit_text(said) => Cause::Outage,
        () if NOT_FOUND.is_match(said) => Cause::NotFound,
        () if INVALID.is_match(said) => Cause::Invalid,
        () if failure::is_technical(said) || is_exception && !REFUSED.is_match(said) => {
            Cause::Outage
        }
        () => Cause::Refused,
    }
}

/// Whether a framework's long notice says that there is no such tool.
pub(crate) fn names_no_tool(result: &Value) -> bool {
    result.as_str().is_some_and(|text| {
        UNKNOWN_TOOL.is_match(head(text, 120)) && !head(text, 120).contains('\n')
    })
}

fn is_nothing(result: &Value) -> bool {
    match result.kind() {
        Kind::Text => result.as_str().is_some_and(|text| {
            text.len() <= 40 && HOLLOW.is_match(text)
                || text.len() <= LONGEST_PROSE && NOTHING.is_match(text.trim())
        }),
        Kind::Map => {
            let lists = || {
                result.entries().filter(|(_, value)| {
                    matches!(value.kind(), Kind::List | Kind::Map | Kind::Null)
                })
            };
            let is_results = |key: &str| {
                EVIDENCE.names(key) || matches!(key, "items" | "matches" | "entries" | "value")
            };
            let counts_none = |key: &str| result.at(key).as_i64() == Some(0);
            let is_alone = result.len() == 1 || ["total", "count"].into_iter().any(counts_none);
            result.is_empty()
                || lists().all(|(_, value)| {
                    value.is_empty() || value.kind() == Kind::Map && is_nothing(value)
                }) && lists().any(|(key, _)| is_alone || is_results(key))
        }
        _ => result.is_empty(),
    }
}

fn is_pending(result: &Value) -> bool {
    let is_status = |value: &Value| value.as_str().is_some_and(prose::is_pending);
    is_status(result) || result.entries().any(|(key, value)| STATUS.names(key) && is_status(value))
}

/// Whether a result says that it is one page of several.
pub(crate) fn has_more_pages(result: &Value) -> bool {
    let result = as_data(result);
    let Some(shown) = result.children().find(|part| part.kind() == Kind::List).map(Value::len)
    else {
        return false;
    };
    let says_so = |map: &Value| {
        map.entries().any(|(key, value)| {
            let count = value.as_i64().unwrap_or(0);
            let is_total = words(key).next().is_some_and(|word| word.eq_ignore_ascii_case("total"));
            match () {
                () if NEXT_PAGE.names(key) => {
                    !value.is_empty() && value.as_bool() != Some(false) && value.as_i64() != Some(0)
                }
                () if key.to_lowercase().ends_with("pages") => {
                    count > map.at("page").as_i64().unwrap_or(1)
                }
                () => {
                    is_total
                        && words(key).count() <= 2
                        && count > shown as i64
                        && map.at("page").as_i64().is_some_and(|page| page <= 1)
                }
            }
        })
    };
    says_so(&result) || result.children().any(says_so)
}
