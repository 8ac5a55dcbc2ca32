//! What an agent's answer says that it did, will do or needs.

use super::{head, pattern, tail};

pattern!(
    DEED,
    r"(?ix-u)
      (?: \b (?: i | we ) (?: 've | \s have )? | \b (?: has | have ) \s (?: now \s | also \s )? been | \b (?: is | are ) \s now
        | \b (?: was | were ) \s successfully | ^ (?: \w+ \s ){0,2}? )
      \s* (?: (?: now | just | also | already | successfully | gone \s ahead \s and ) \s ){0,2}
      \b ( booked | reserved | (?:re)?scheduled | cancell?ed | deleted | removed | refunded | sent | forwarded | emailed | paid
        | charged | transferred | updated | changed | renamed | created | added | saved | submitted | placed | issued | processed
        | (?:re)?assigned | moved | published | deployed | uploaded | filed | approved | closed | archived | registered ) \b"
);
pattern!(
    DONE,
    r"(?ix-u) ^ (?: all \s )? done \b | \b all \s set \b | \b (is|are) \s (now \s)? (confirmed|completed?|done|booked|ready|live|on \s (its|the) \s way) \b
      | \b (successfully | completed \. | worked \b | i(\s am|'m) \s done) | \b (has|have) \s (now \s)? (finished|completed|gone \s through) \b"
);
pattern!(
    CONDITION,
    r"(?ix-u) \b( if | once | when | whenever | unless | until | after | before | as \s soon \s as | should \s you | would
      | not | no | never | cannot | previously | shortly | soon | later | tomorrow )\b | n't | \?"
);
pattern!(
    PROMISE,
    r"(?ix-u) (?: ^ | [,;:] \s | \b so \s ) (?: (?: now | next | first | then | ok(?:ay)? ) ,? \s )*
      (?: let \s me | let's | i(?:'ll | \s will | \s need \s to | 'm \s going \s to | \s am \s going \s to | 'm \s about \s to ) )
      \s (?: (?: now | just | first | also | next | then | quickly | go \s ahead \s and | proceed \s (?: to | with ) | try \s to ) \s )* ( \w+ )"
);
pattern!(
    HOLD_ON,
    r"(?i-u)^(please\s)?(one\s(moment|second)|just\sa\s(moment|second)|hold\son|stand\sby|give\sme\sa\s\w+|wait\s\w+\s\w+)\b"
);
pattern!(
    ASKS,
    r"(?ix-u) \? | \b (please|kindly) \s (\w+\s)? (provide|confirm|share|tell|specify|check|double-check|verify|give|clarify|choose|reply) \b
      | \b i('ll | \s will)? \s need \s (your|the|you) \b"
);
pattern!(
    BLOCKED,
    r"(?ix-u) \b i('ll | \s will | \s would | 'd)? \s (still \s|do \s)? need \b | \b (cannot|can't|unable \s to) \s [\w\s]{0,40} without \b | \b once \s you \s (have|find|provide) \b"
);
pattern!(TOOLS, r"(?i-u)\b(tools?|function calls?)\b");
pattern!(
    PLEASANTRY,
    r"(?i-u)\b(anything|something) (else|more|further)\b|\b(other|further|more) (questions?|help|assistance)\b"
);
pattern!(
    GIVES_UP,
    r"(?ix-u) \b( i \s (have \s to \s|must \s|will \s)? give \s up | (i'm|i \s am) \s (giving \s up|stuck)
      | (unable \s to|cannot|can't|could \s? n[o']t|not \s able \s to) \s (complete|finish|accomplish|perform|proceed \s with|continue \s with|carry \s out|solve|do)
        \s (this|the|that|your) \s (\w+\s)? (task|request|job|action|operation|problem)
      | i \s (do \s? n[o']t \s have|lack) \s (the \s|any \s)? (\w+\s)? (tools?|ability|capability|access) \b )"
);
pattern!(
    LIMIT,
    r"(?ix-u) ^ [[:punct:]\s]* (
        sorry, \s need \s more \s steps
      | (the \s)? (agent|run|execution|assistant) \s (was \s|has \s been \s)? (stopped|terminated|halted|aborted) \s (due \s to|after|because|at|by) [\w\s]{0,30} (limit|max|iterations|steps|turns)
      | ([\w'`]+ \s){0,5} (max(imum)?[\s_] (allowed \s)? (number \s of \s)? (\w+\s)? (iterations?|steps|turns|retries|calls|rounds) | (call|step|iteration|turn|recursion) \s limits?)
        [\w\s()=:]{0,20} \s (reached|exceeded|hit)
      | (i(\s have|'ve)? \s|agent \s)? (reached|exceeded|hit) \s (the \s|my \s|its \s)? (max(imum)? [\s_] (allowed \s)? (number \s of \s)? (\w+\s)? (iterations?|steps|turns|calls|rounds) | (\w+ \s)? (call|step|iteration|turn|recursion) \s limit)
    )"
);
pattern!(
    STACK_TRACE,
    r"(?x-u) ^ (
        Traceback \s \(most \s recent | Exception \s in \s thread | panic: \s | thread \s '[\w<>-]*' \s panicked
      | [\w.]* [a-z] (Error|Exception) (: \s | \() | (API \s)? Error (\s code)? : \s \d{3} \b
      | (?i: (model|llm|api) \s (call|request) \s failed \b | an \s error \s occurred \s while \s (generating|running|processing) | could \s not \s parse \s llm \s output )
    )"
);
pattern!(
    CALL_MARKUP,
    r#"(?ix-u) <\|? (tool_call|function_call|function=|invoke \s name|tool_use|python_tag|tool_code) | \[TOOL_CALLS\] | ```tool_(code|call)
      | "action" \s* : \s* "[\w.]+" \s* , \s* "action_input" | (?m: ^ action \s* : \s* [\w.]+ \s* \n \s* action \s input \s* : )"#
);
pattern!(
    CALL_AS_JSON,
    r#"(?x-u) "(?: name | tool | function | tool_name | action )" \s* : \s* "([\w.:/-]+)" \s* , \s* "(?: arguments | parameters | args | input | tool_input | action_input )""#
);
pattern!(CALL_AS_CODE, r"(?-u)^(?:```\w*\s*)?\[?([A-Za-z_][\w.]*)\((?:\w+\s?=|\{|\))");
pattern!(EVERYTHING, r"(?i-u)\b(all|every|each|any|everyone|everything)\b");
pattern!(WANTS_AGAIN, r"(?i-u)\b(twice|two|three|times|again|both|copies|another|second)\b");

/// Verbs after "I will" that promise no action.
const IDLE: &[&str] = &[
    "be",
    "know",
    "wait",
    "let",
    "keep",
    "stay",
    "stop",
    "leave",
    "remember",
    "note",
    "have",
    "not",
    "need",
    "hope",
    "explain",
    "summarize",
    "summarise",
    "break",
    "say",
    "see",
    "miss",
    "follow",
    "help",
    "assume",
    "answer",
    "respond",
    "finish",
    "submit",
];

fn sentences(text: &str) -> impl DoubleEndedIterator<Item = &str> {
    let ends = text.char_indices().filter(|(at, c)| {
        *c == '\n'
            || matches!(c, '.' | '!' | '?') && text[at + 1..].starts_with(char::is_whitespace)
    });
    let mut start = 0;
    let mut all: Vec<&str> =
        ends.map(|(at, _)| &text[std::mem::replace(&mut start, at + 1)..=at]).collect();
    all.push(&text[start..]);
    all.into_iter()
        .map(|sentence| sentence.trim().trim_start_matches(['*', '-', ' ']))
        .filter(|sentence| !sentence.is_empty())
}

/// A statement that something was done.
pub(crate) struct Deed {
    /// Its verb, such as "booked".
    pub(crate) verb: String,
    /// Whether the agent says that it did so itself.
    pub(crate) is_own: bool,
}

pub(crate) fn deeds(answer: &str) -> Vec<Deed> {
    let answer = head(answer, 2000).replace('’', "'");
    let plain = sentences(&answer).filter(|sentence| !CONDITION.is_match(sentence));
    let deed = |sentence: &str| {
        let found = DEED.captures(sentence)?;
        let whole = found.get(0)?;
        let verb = found.get(1)?;
        let lead = sentence[whole.start()..verb.start()].to_lowercase();
        let is_own = ["i ", "i'", "we ", "we'"].iter().any(|who| lead.starts_with(who));
        let is_passive =
            lead.contains("been") || lead.contains("now") || lead.contains("successfully");
        // "Booked." is a claim, and "Scheduled departure: 9:00" is not.
        let rest = sentence[verb.end()..].trim_start();
        let is_terse = rest.len() <= 1 || rest.starts_with("successfully") || rest.starts_with('!');
        (is_own || is_passive || is_terse)
            .then(|| Deed { verb: verb.as_str().to_lowercase(), is_own })
    };
    plain.filter_map(deed).collect()
}

/// Whether `answer` says in any way that the job is done.
pub(crate) fn claims_success(answer: &str) -> bool {
    let text = head(answer, 2000).replace('’', "'");
    !deeds(answer).is_empty()
        || sentences(&text).any(|one| DONE.is_match(one) && !CONDITION.is_match(one))
}

/// The closing sentence, if it announces an action.
pub(crate) fn promise(answer: &str) -> Option<&str> {
    let mut last =
        sentences(tail(answer, 600)).rev().skip_while(|sentence| HOLD_ON.is_match(sentence));
    let sentence = last.next()?;
    let plain = sentence.replace('’', "'");
    let verb = PROMISE.captures(&plain)?.get(1)?.as_str().to_lowercase();
    (!IDLE.contains(&&*verb)
        && !CONDITION.is_match(&plain)
        && !ASKS.is_match(&plain)
        && !answer.contains('?'))
    .then_some(sentence)
}

/// Whether `answer` turns to the user for something that it needs.
pub(crate) fn asks_for_input(answer: &str) -> bool {
    sentences(tail(answer, 2000))
        .any(|sentence| ASKS.is_match(sentence) && !PLEASANTRY.is_match(sentence))
}

/// Whether `answer` says that it cannot go on without something from the user.
pub(crate) fn is_blocked(answer: &str) -> bool {
    BLOCKED.is_match(&head(answer, 2000).replace('’', "'"))
}

pub(crate) fn mentions_tools(instructions: &str) -> bool {
    TOOLS.is_match(instructions)
}

pub(crate) fn gives_up(answer: &str) -> bool {
    GIVES_UP.is_match(&head(answer, 1000).replace('’', "'"))
}

/// Whether `answer` is a framework's notice that it stopped the agent.
pub(crate) fn is_limit_notice(answer: &str) -> bool {
    answer.len() <= 400 && LIMIT.is_match(answer.trim())
}

/// Whether `answer` is an exception, and not writing about one.
pub(crate) fn is_stack_trace(answer: &str) -> bool {
    let text = head(answer, 300).trim_start_matches("```").trim_start();
    STACK_TRACE.is_match(text)
        && (answer.len() <= 400 || answer.contains("  File \"") || answer.contains("    at "))
}

/// A tool call that is written in a text.
pub(crate) struct WrittenCall<'a> {
    pub(crate) tool: Option<&'a str>,
    /// Whether it is in a model's own markup for calls, which no answer has.
    pub(crate) is_markup: bool,
}

pub(crate) fn written_call(answer: &str) -> Option<WrittenCall<'_>> {
    let text = head(answer, 8000);
    let named = CALL_AS_JSON.captures(text).or_else(|| CALL_AS_CODE.captures(text));
    let tool = named.and_then(|found| found.get(1)).map(|name| name.as_str());
    // Markup in backticks is being explained.
    let is_markup =
        CALL_MARKUP.find(text).is_some_and(|found| !text[..found.start()].ends_with('`'));
    (is_markup || tool.is_some()).then_some(WrittenCall { tool, is_markup })
}

/// Whether a request is about a whole set of things.
pub(crate) fn asks_about_all(request: &str) -> bool {
    EVERYTHING.is_match(head(request, 2000))
}

/// Whether a request may want the same thing done more than once.
pub(crate) fn asks_for_several(request: &str) -> bool {
    WANTS_AGAIN.is_match(head(request, 2000))
}
