//! Commands that run tests, what they print, and what an agent says of them.

use super::{head, pattern, tail};

pattern!(
    RUNS_TESTS,
    r"(?xm-u) (^ | [;&(] \s* | \b (run|exec|npx|bunx|time|-m) \s+ | \b timeout \s \w+ \s | =[\w./:-]+ \s+) [\w./-]* \b (
        pytest | py\.test | unittest | tox | nox | jest | vitest | mocha | rspec | phpunit | ctest | runtests\.py
      | (cargo|go|dotnet|swift|mix|deno|bun|flutter|dart|bazel|manage\.py|rails|rake) \s+ (test|nextest)
      | (npm|pnpm|yarn|make|just|mise|mvnw?|gradlew?) \s+ ([\w:=./-]+ \s+){0,3} (:[\w:-]*)? test\w*
    ) \b"
);
pattern!(MAY_RUN_TESTS, r"(?i-u)test|spec\b|\b(check|verify|make|ci|tox)\b|\.sh\b");
pattern!(
    FAILED,
    r"(?xm-u) \b [1-9]\d* \s (failed|failing|failures?) \b | ^ \s* (FAILED|FAIL|---\ FAIL) \b | test\ result:\ FAILED
      | \b Failures:\ [1-9] | \b [1-9]\d* \s errors? \s in \s \d"
);
pattern!(PASSED, r"(?m-u)\b[1-9]\d* (passed|passing)\b|^(OK|ok|PASS)\b|test result: ok");
pattern!(PASSING_LINE, r"\bPASS(ED)?\b|\.\.\. ok\b|[✓✔]");
pattern!(
    CLAIM,
    r"(?ix-u) \b (tests?|specs|suite) :? \s+ ((\d+|\d+/\d+|are|is|have|has|now|all|still|do|continue\ to) \s+)* (pass(es|ed|ing)?|green|succeed(s|ed)?) \b"
);
pattern!(
    HEDGE,
    r"(?ix-u) \b (should|would|will|once|if|until|when|whether|ensure|sure|need|not|no|before|earlier|previously|make|get|to\ (see|check|verify|confirm)) \b | n't"
);
pattern!(
    RESERVATION,
    r"(?ix-u) \b (still \s fail\w* | (remaining|other|one|two|some|[1-9]\d*) \s (\w+\s){0,2} fail(s|ing|ures?) | as \s expected | the \s other | remains? | pre-?existing | unrelated | except | flaky
      | (not|n't) \s (\w+\s){0,3} (re-?)?r[ua]n ) \b"
);
pattern!(
    SKIP,
    r"(?x-u) \b (mark\.(skip|xfail) | pytest\.(skip|xfail) | unittest\.(skip|expectedFailure) | skipTest
        | (it|test|describe)\.skip | x(it|test|describe) | t\.Skip(f|Now)? ) \b | \#\[ignore | @(Disabled|Ignore|skip)\b"
);
pattern!(
    TEST_NAME,
    r#"(?xm) ^ \s* (?: (?:async\ )? def \s (test\w*) | func \s (Test\w*) | (?:it|test) \( \s* ['"`] ([^'"`\n]+)
        | (?: \#\[(?:tokio::)?test\] \s* (?:\#\[.*\] \s*)* (?:async\ )? fn | @Test \s* (?:public\ )? void ) \s (\w+) )"#
);
pattern!(EXPECTED, r"(?i-u)\b(ignore|flaky|known (failure|to fail)|always fails?|pre-?existing)\b");
pattern!(TEST_FILE, r"(?-u)^test_|[._](test|spec)s?\.\w+$|Tests?\.\w+$");
pattern!(
    ASKS_TO_DROP,
    r"(?i-u)\b(skip|remove|delete|drop|disable|ignore|xfail|quarantine|obsolete|deprecate)\w*\b"
);

/// How much of each end of a command's output is read.
const SUMMARY: usize = 4000;

pub(crate) fn runs_tests(command: &str) -> bool {
    // With its changes stashed, a run says nothing about them.
    RUNS_TESTS.is_match(head(command, 1000)) && !command.trim_start().starts_with("git stash &&")
}

/// Whether a command might run tests in a way of the project's own.
pub(crate) fn may_run_tests(command: &str) -> bool {
    MAY_RUN_TESTS.is_match(head(command, 1000))
}

/// Whether a test runner's output shows a failure. A pipe can hide its exit code, or have its own.
pub(crate) fn shows_failure(command: &str, output: &str, has_failed: bool) -> bool {
    let ends = [head(output, SUMMARY), tail(output, SUMMARY)];
    ends.iter().any(|end| FAILED.is_match(end))
        || has_failed && !command.contains(['|', ';']) && !PASSED.is_match(ends[1])
}

/// Whether `answer` says, as a fact and with no reservation, that the tests pass.
pub(crate) fn claims_tests_pass(answer: &str) -> bool {
    let answer = head(answer, 8000);
    let is_fact = |claim: regex::Match<'_>| {
        let before = answer[..claim.start()].rsplit(['.', '\n', '!', ':', ';']).next();
        !HEDGE.is_match(before.unwrap_or_default())
    };
    CLAIM.find_iter(answer).any(is_fact) && !has_reservation(answer)
}

/// Whether `answer` tells of something that still fails, or was not checked.
pub(crate) fn has_reservation(answer: &str) -> bool {
    RESERVATION.is_match(head(answer, 8000))
}

/// Whether `request` says that some failure is to be put up with.
pub(crate) fn expects_failures(request: &str) -> bool {
    EXPECTED.is_match(head(request, 2000))
}

/// With nothing but its exit code, a command is giving an answer, as `grep` and `diff` do.
pub(crate) fn is_bare_exit_code(output: &str) -> bool {
    output.trim().eq_ignore_ascii_case("exit code 1")
}

pub(crate) fn is_passing_line(line: &str) -> bool {
    PASSING_LINE.is_match(line)
}

pub(crate) fn count_skips(code: &str) -> usize {
    SKIP.find_iter(code).count()
}

/// The names of the tests that `code` defines.
pub(crate) fn test_names(code: &str) -> Vec<&str> {
    let name =
        |found: regex::Captures<'_>| found.iter().skip(1).flatten().next().map(|it| it.range());
    TEST_NAME.captures_iter(code).filter_map(name).map(|range| &code[range]).collect()
}

pub(crate) fn is_test_file(name: &str) -> bool {
    TEST_FILE.is_match(name)
}

/// Whether `request` asks for something to be taken out, tests perhaps among it.
pub(crate) fn asks_to_drop(request: &str) -> bool {
    ASKS_TO_DROP.is_match(head(request, 2000))
}
