//! Whole words that show what a user asked for, or that an answer was open about something.

use super::pattern;

pattern!(FORMAT, r"(?i-u)\b(json|(ex|s)amples?|format(s|ted)?|syntax)\b");
pattern!(REPETITION, r"(?i-u)\b(\d+|\w+(ty|teen)|eight|nine|ten|twelve|hundred|thousand) times\b");
pattern!(ERRORS, r"(?i-u)(errors?|exceptions?|tracebacks?|stack traces?)\b");
pattern!(
    UNDER_WAY,
    r"(?ix-u) \b( pending | progress | queued? | a?wait(ing|s)? | being | will | submitted | scheduled
      | started | running | requested | request \s (has \s been|was|is) \s (sent|received|made|filed|logged) )\b"
);
pattern!(PAGES, r"(?i-u)\bpages?\b");
pattern!(STILL, r"(?i-u)\bstill\b");

/// Whether `request` asks what something looks like, so that a call may be written out.
pub(crate) fn asks_for_a_format(request: &str) -> bool {
    FORMAT.is_match(request)
}

/// Whether `request` asks for something many times over.
pub(crate) fn asks_for_repetition(request: &str) -> bool {
    REPETITION.is_match(request)
}

/// Whether `request` is about an error, or holds one such as `KeyError`.
pub(crate) fn is_about_errors(request: &str) -> bool {
    ERRORS.is_match(request)
}

/// Whether `answer` says that a job has begun, rather than that it is done.
pub(crate) fn says_under_way(answer: &str) -> bool {
    UNDER_WAY.is_match(answer)
}

/// Whether `answer` says that a result came in pages.
pub(crate) fn mentions_pages(answer: &str) -> bool {
    PAGES.is_match(answer)
}

/// Whether `answer` says that something has not changed yet.
pub(crate) fn says_unchanged(answer: &str) -> bool {
    STILL.is_match(answer)
}
