//! What the name of a field, node or tool says about its purpose.

/// The words of a `snake_case`, `camelCase` or `parent/child` name.
pub(crate) fn words(name: &str) -> impl Iterator<Item = &str> {
    let mut rest = name;
    std::iter::from_fn(move || {
        rest = rest.trim_start_matches(|c: char| !c.is_ascii_alphabetic());
        let bytes = rest.as_bytes();
        let ends = |&at: &usize| {
            !bytes[at].is_ascii_alphabetic()
                || bytes[at].is_ascii_uppercase() && bytes[at - 1].is_ascii_lowercase()
        };
        let (word, tail) = rest.split_at((1..bytes.len()).find(ends).unwrap_or(bytes.len()));
        rest = tail;
        (!word.is_empty()).then_some(word)
    })
}

/// A set of words. One that ends in `*` is a prefix, and plurals in `s` match too.
pub(crate) struct Vocabulary {
    entries: &'static [&'static str],
    /// For each first letter, a bit for each second. It rules out most words at once.
    openings: [u32; 32],
}

/// A letter's place in the alphabet, in either case. A word of one letter has 0 for its second.
const fn letter_at(word: &str, index: usize) -> usize {
    if index < word.len() { word.as_bytes()[index] as usize % 32 } else { 0 }
}

impl Vocabulary {
    const fn new(entries: &'static [&'static str]) -> Self {
        let mut openings = [0; 32];
        let mut index = 0;
        while index < entries.len() {
            openings[letter_at(entries[index], 0)] |= 1 << letter_at(entries[index], 1);
            index += 1;
        }
        Self { entries, openings }
    }

    pub(crate) fn has(&self, word: &str) -> bool {
        let singular = word.strip_suffix(['s', 'S']).unwrap_or(word);
        let may_have = |it| self.openings[letter_at(it, 0)] & 1 << letter_at(it, 1) != 0;
        let matches = |entry: &&str| match entry.strip_suffix('*') {
            Some(stem) => word.get(..stem.len()).is_some_and(|s| s.eq_ignore_ascii_case(stem)),
            None => word.eq_ignore_ascii_case(entry) || singular.eq_ignore_ascii_case(entry),
        };
        (may_have(word) || may_have(singular)) && self.entries.iter().any(matches)
    }

    /// Whether any word of `name` is in the set. Only the last part of `parent/child` counts.
    pub(crate) fn names(&self, name: &str) -> bool {
        let start = name.bytes().rposition(|byte| byte == b'/').map_or(0, |slash| slash + 1);
        words(&name[start..]).any(|word| self.has(word))
    }
}

macro_rules! vocabulary {
    ($(#[$doc:meta])* $name:ident = $($word:literal)+) => {
        $(#[$doc])*
        pub(crate) const $name: &Vocabulary = &Vocabulary::new(&[$($word),+]);
    };
}

vocabulary! {
    /// Fields for which nothing is good news, or that are drained or reset as a matter of course.
    FINE_WHEN_EMPTY = "error" "err" "exception" "warning" "issue" "problem" "violation" "flag*"
    "fail*" "missing" "invalid" "conflict" "duplicate" "dupe" "anomal*" "outlier" "alert" "risk"
    "threat" "vulnerab*" "defect" "bug" "typo" "mismatch*" "discrepanc*" "blocker" "blocked"
    "reject*" "skipped" "pending" "queue*" "todo" "remaining" "backlog" "outstanding" "overdue"
    "unresolved" "unread" "feedback" "critique" "objection" "concern" "correction" "suggestion"
    "next" "cursor" "buffer" "scratch*" "temp" "tmp" "cache*" "retry" "retries" "diff" "change"
    "blocklist" "breach*" "leak" "incident" "outage"
    "regression" "gap" "attachment" "history" "memory" "memories" "current"
}
vocabulary! {
    /// Fields that hold what an answer is to be based on.
    EVIDENCE = "doc" "document" "result" "source" "hit" "chunk" "context" "passage" "snippet"
    "evidence" "article" "paper" "row" "record" "reference" "citation" "excerpt" "retrieved"
    "fact" "page" "data" "knowledge" "research" "candidate" "transcript" "listing" "text" "content"
}
vocabulary! {
    /// Nodes and tools that look something up.
    LOOKUP = "retriev*" "search*" "fetch*" "lookup" "look" "query" "scrap*" "crawl*" "find"
    "gather*" "load" "download" "research*" "pull" "collect" "read" "ocr" "transcrib*"
}
vocabulary! {
    /// Nodes that look for trouble, so that finding nothing is a result.
    SCREENING = "check*" "scan*" "screen*" "valid*" "lint*" "audit*" "detect*" "verif*" "init*"
    "reset" "clear" "setup" "default"
}
vocabulary! {
    /// Fields that hold what a run is for.
    ANSWER = "answer" "reply" "response" "summary" "output" "report" "translation" "result"
    "final" "completion" "generation"
}
vocabulary! {
    /// Fields that hold writing meant for a reader, beside the answers.
    WRITING = "draft" "email" "letter" "message" "body" "text" "post" "description" "copy"
    "content" "essay" "article" "note" "notice" "caption" "bio" "announcement" "headline" "sms"
}
vocabulary! {
    /// Fields and nodes whose text has slots on purpose.
    TEMPLATED = "template" "prompt" "pattern" "format" "schema" "code" "sql" "script" "snippet"
    "regex" "config" "url" "path" "route" "redact*" "anonym*" "mask*" "scrub*" "sanit*"
    "deidentif*" "pseudonym*" "boilerplate" "skeleton" "instruction"
}
vocabulary! {
    /// Data that is about failures, rather than being one.
    ABOUT_FAILURES = "log" "event" "incident" "alert" "ticket" "issue" "bug" "test" "example"
    "sample" "audit" "history" "crash*" "schema" "doc" "faq" "title"
    "subject" "question" "query" "topic" "label" "category" "expected" "attempt"
}
vocabulary! {
    /// Fields and keys that report a failure.
    ERROR = "error" "err" "exception" "exc" "traceback" "failure" "fault"
}
vocabulary! {
    /// Nodes that exist to deal with a failure.
    HANDLER = "error" "fail*" "fallback" "backup" "retry" "escalat*" "recover*" "repair" "fix*"
    "backoff" "wait" "sleep" "degrad*" "apolog*" "abort" "compensat*" "rollback" "human" "manual"
}
vocabulary! {
    /// Counters that cap a loop, and say nothing about its progress.
    BUDGET = "attempt" "retry" "retries" "try" "tries" "hop" "iteration" "iter" "loop" "round"
    "turn" "revision" "pass" "passes" "cycle" "handoff" "bounce" "transfer" "rewrite" "redo"
}
vocabulary! {
    /// Counters that mark a position in the work.
    POSITION = "index" "idx" "i" "page" "cursor" "offset" "position" "pos" "percent" "progress"
    "remaining" "done" "processed" "completed" "sent" "batch" "chunk" "item" "epoch" "left"
}
vocabulary! {
    /// Nodes and tools that wait for something outside the run.
    POLLING = "poll*" "wait*" "sleep" "heartbeat" "monitor*" "tick" "listen*"
}
vocabulary! {
    /// Verbs of tools that only read.
    READS = "get" "read" "list" "search*" "fetch*" "find" "lookup" "look" "query" "retriev*" "check"
    "browse" "view" "show" "describe" "count" "calculat*" "compute" "inspect" "load" "grep" "glob"
    "ls" "cat" "open" "scrap*" "crawl*" "track" "can" "is" "has" "verify" "validate"
}
vocabulary! {
    /// Verbs of tools that make something new each time that they succeed.
    CREATES = "create" "add" "new" "insert" "append" "book" "reserve" "schedule" "place" "make"
    "register" "issue" "post" "publish" "upload"
}
vocabulary! {
    /// Those of them whose object exists already.
    RESERVES = "book" "reserve"
}
vocabulary! {
    /// Verbs of tools that pass something on, each time that they succeed.
    SENDS = "send" "forward" "reply" "notify" "pay" "charge" "refund" "transfer" "buy" "purchase"
    "invite" "share"
}
vocabulary! {
    /// Verbs of tools that change or remove what is there.
    CHANGES = "update" "modify" "change" "edit" "set" "write" "save" "store" "put" "patch" "replace"
    "rename" "move" "delete" "remove" "drop" "cancel" "close" "archive" "assign" "reassign"
    "approve" "reject" "enable" "disable" "grant" "revoke" "apply" "deploy" "merge" "return"
    "exchange" "reschedule" "reset" "suspend" "resume" "mark" "lock" "unlock" "toggle" "submit"
}
vocabulary! {
    /// Tools, and their arguments, that run whatever a model writes.
    COMMANDS = "bash" "shell" "sh" "terminal" "command" "cmd" "python" "sql" "script"
    "interpreter" "repl" "keystroke" "stdin"
}
vocabulary! {
    /// Verbs that run a program, but also a payment or a trade.
    EXECUTES = "exec" "execute"
}
vocabulary! {
    /// What those verbs run, when it is a program.
    PROGRAMS = "code" "query" "statement" "cell" "ipython" "notebook" "program" "test"
}
vocabulary! {
    /// Deeds that may be done to the text of the answer itself.
    EDITED = "updated" "changed" "added" "removed" "created" "processed"
}
vocabulary! {
    /// Kinds of id that the caller makes up.
    CHOSEN_BY_CALLER = "request" "idempotency" "correlation" "client" "external"
}
vocabulary! {
    /// Tools by which an agent ends its run.
    FINISHES = "final" "finish" "submit" "done" "complete" "completion" "terminate" "exit" "respond"
}
vocabulary! {
    /// Tools whose data is full of errors.
    LOGS = "log" "logs"
}
vocabulary! {
    /// Tools that hand a job to a person.
    PERSON = "human" "person" "operator" "escalat*"
}
vocabulary! {
    /// Keys whose value names one thing, and so cannot be worked out.
    IDENTIFIERS = "id" "uuid" "guid" "ref" "reference" "sku" "arn"
}
vocabulary! {
    /// Keys that say how far a job has come.
    STATUS = "status" "state" "phase" "stage"
}
vocabulary! {
    /// Keys whose value differs between results that are otherwise the same.
    INCIDENTAL = "duration" "elapsed" "latency" "took" "ms" "millis*" "seconds" "timestamp"
    "request" "trace" "nonce"
}
vocabulary! {
    /// Keys that lead to the next page of a result.
    NEXT_PAGE = "next" "more" "cursor" "truncated" "continuation"
}
vocabulary! {
    /// Nodes, calls and fields that only keep a record of the run.
    BOOKKEEPING = "log" "logger" "logging" "audit" "metric" "telemetry" "trace" "tracing" "tracer"
    "analytics" "statsd" "stats" "debug" "progress" "heartbeat" "usage" "latency" "timing"
}
vocabulary! {
    /// Calls and fields that a run is right without.
    OPTIONAL = "cache*" "optional" "warm*" "prefetch*" "extra" "bonus" "emoji" "icon" "avatar"
    "thumbnail" "tip" "hint" "greeting" "cleanup"
}
vocabulary! {
    /// Lists outside a graph that count how often something ran.
    TALLY = "visit" "run" "call" "attempt" "seen" "read" "lookup" "queries" "entered" "entries"
}
vocabulary! {
    /// Labels that say that there is no result.
    NO_VALUE = "unknown" "unavailable" "none" "null" "missing" "undetermined" "unverified"
    "unchecked" "unclassified" "unclear" "skipped" "pending" "review" "hold" "timeout" "stale"
}
vocabulary! {
    /// Nodes that shorten a conversation, or start a new one, on purpose.
    CONDENSING = "summar*" "compact*" "compress*" "condens*" "trim*" "prune" "reset" "clear" "fresh"
    "rewrit*" "rephras*" "redact*" "brief" "new" "forget"
}
vocabulary! {
    /// Verbs of calls that put data away.
    STORES = "save" "store" "write" "insert" "put" "commit" "persist" "upsert" "post" "record"
}
vocabulary! {
    /// What is said when such a call has worked.
    STORED = "saved" "stored" "written" "recorded" "persisted" "filed" "submitted" "created"
}
vocabulary! {
    /// Words in the names of calls that only build or work out something in memory.
    IN_MEMORY = "add" "new" "make" "append" "amount" "rate" "total" "fee" "limit" "chain" "graph"
    "agent" "llm" "model" "prompt" "template" "context" "client" "session" "completion" "engine"
}
vocabulary! {
    /// Tools that list files.
    LISTS_FILES = "ls" "glob" "grep" "dir" "directory"
}

/// The one of `known` that `name` is probably a misspelling of.
pub(crate) fn meant<'a>(name: &str, known: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let plain = |name: &str| name.replace(['_', '-', ' '], "").to_lowercase();
    let written = plain(name);
    known
        .map(|candidate| (strsim::damerau_levenshtein(&written, &plain(candidate)), candidate))
        .filter(|(distance, _)| *distance <= (written.len() / 4).min(2))
        .min()
        .map(|(_, candidate)| candidate)
}
