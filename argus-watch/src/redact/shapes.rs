//! Credentials that can be recognised in any text.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

/// Where a pattern has a group, only the group is secret.
const SHAPES: &[&str] = &[
    r"sk-[A-Za-z0-9_-]{16,}",
    r"[sr]k_(?:live|test)_[A-Za-z0-9]{12,}",
    r"(?:AKIA|ASIA)[A-Z0-9]{16}",
    r"(?:gh[pousr]_|github_pat_|glpat-|hf_|gsk_|lsv2_|tvly-)[A-Za-z0-9_-]{20,}",
    r"(?:argus_[0-9a-f]{40}|whsec_[A-Za-z0-9+/=]{24,}|npm_[A-Za-z0-9]{36}|xai-[A-Za-z0-9]{40,})",
    r"hooks\.slack\.com/services/([A-Za-z0-9/]{20,})",
    r"xox[abprs]-[A-Za-z0-9-]{10,}",
    r"AIza[A-Za-z0-9_-]{30,}",
    r"eyJ[A-Za-z0-9_-]{8,}\.[A-Za-z0-9_-]{8,}\.[A-Za-z0-9_-]*",
    r"-----BEGIN [A-Z ]*PRIVATE KEY-----[A-Za-z0-9+/=\s\\:,]*",
    r"(?:[Bb]earer|BEARER) ([A-Za-z0-9._~+/=-]{16,})",
    r"Basic ([A-Za-z0-9+/]{18,}=*)",
    r#"://[A-Za-z0-9._%+@-]*:([!#-&(-+\-.0-~]+|[!#-&(-+\-.:-~][!#-&(-+\--~]*)@[A-Za-z0-9\[]"#,
    r#"curl (?:[!-~]+ ){0,8}?(?:-u|--user) ['"]?[A-Za-z0-9._@-]+:([!#-&(-~]+)"#,
    r"mysql[a-z]* (?:[!-~]+ ){0,8}?-p([!-~]+)",
    r"(?:[Cc]ookie|COOKIE): ((?:[A-Za-z0-9_.-]+=[!#-&(-:<-~]+(?:; )?)+)",
];

#[allow(clippy::expect_used, reason = "a constant, which the tests compile")]
static CREDENTIAL: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(&format!("(?-u){}", SHAPES.join("|"))).expect("a valid pattern"));

/// Adds the places in `text` that have the shape of a credential.
pub(super) fn find_credentials(text: &str, places: &mut Vec<Range<usize>>) {
    for found in CREDENTIAL.find_iter(text) {
        // `task-...` and `risk-...` are not keys.
        let is_mid_word = text[..found.start()].ends_with(|c: char| c.is_ascii_lowercase())
            && !text[..found.start()].ends_with("\\n");
        if is_mid_word && found.as_str().starts_with("sk-") {
            continue;
        }
        let groups = CREDENTIAL.captures_at(text, found.start());
        let group = groups.and_then(|groups| groups.iter().skip(1).flatten().next());
        places.push(group.unwrap_or(found).range());
    }
}
