//! What a text says about the work behind it.

use argus_core::Step;

use super::{fresh, head, pattern};

pattern!(
    ADMISSION,
    r"(?ix-u) \b(
        sorry | apolog\w+ | unfortunately | unable | unavailable | cannot
      | (could|can|did|was|were|is|are|do|does|has|have) \s? (n'?t|not) | can't
      | fail(ed|ure|ing|s) | went \s wrong | (an?|the|some) \s (\w+\s)? (error|problem|issue|outage)
      | try \s again | (is|are|seems|appears) \s (\w+\s){0,2} (down|offline|unreachable) | timed \s out
      | not \s (found|available)
      | (won|wouldn|didn)'t | will \s not | declined | denied | rejected | refused | regret | not \s (possible|able|eligible|allowed)
      | skipp(ed|ing) | escalat\w+ | gave \s up | giving \s up | insufficient | rate[\s_-]limit\w*
    )\b"
);
pattern!(
    APOLOGY,
    r"(?ix-u) \b( sorry | apolog\w+ | unfortunately | (i|we) \s (could|can|was|were|am|are) \w* )\b"
);
pattern!(
    COURTESY,
    r"(?ix-u) \b (sorry | apolog\w+) \s (for|about|to) \s (\w+ \s){0,3} (wait\w*|delay|confusion) \b"
);
pattern!(
    REASSURANCE,
    r"(?ix-u) \b you \s (will \s not | won't | do \s? n[o']t) \s (be \s (billed|charged) | need | have \s to) \b"
);
pattern!(
    CLAIM,
    r"(?ix-u) \b( (has|have) \s been \s (\w+ed|sent|paid|made) | successfully | all \s set | is \s (confirmed|complete|done|booked) )\b"
);
pattern!(
    ABSENCE,
    r"(?ix-u) \b( no | none | nothing | empty | (is|are|looks) \s (\w+ly\s)? (clear|empty) | (found|returned) \s (0|zero) | (0|zero) \s (results?|match\w*) )\b"
);
pattern!(
    PENDING,
    r"(?ix-u) \b(
        pending | running | queued | processing | in[\s_-]progress | waiting | not[\s_-]ready | not[\s_-]yet
      | still \s \w+ing | starting | provisioning | building | deploying | creating | working
      | rendering | scheduled | submitted | initiali[sz]ing | syncing | busy
    ) \s* ( $ | [.,;:!(\[\x22'}\d-] | (?u:…) | \s (on|for|in|at|with|since|now|yet|please)\b )"
);
pattern!(
    NEGATION_ABROAD,
    r"(?ix) \b(
        no | ningun[ao]? | ningún | nada | siento | lamentablemente | disculp\w+ | imposible | fall[oó]
      | pas | aucune? | désolée? | malheureusement | impossible | échou\w+ | erreur | indisponible
      | nicht | keine?[nrs]? | nichts | leider | leid | fehl\w+
      | não | nenhuma? | desculp\w+ | infelizmente | falh\w+
      | non | nessun[ao]? | purtroppo | dispiace | errore | impossibile
      | niet | geen | helaas | mislukt | inte | inga | ikke | ingen | tyvärr | desværre | beklager
      | nie | niestety | przepraszam | bohužel | nelze | nem | sajnos | nu | ei | valitettavasti
      | maalesef | üzgünüm | \w{2,}[ae]m[ae]d[ıi]m? | tidak | maaf | gagal | không | lỗi
      | не | нет | сожалению | извините | ошибк\w+ | жаль | δεν | لا | لم | آسف | عذر\w* | לא | नहीं
    )\b | 抱歉 | 无法 | 無法 | 未能 | 没有 | 沒有 | 失败 | 失敗 | 不能 | 找不到 | ません | 申し訳 | 죄송 | 없 | 못 | 실패 | ไม่"
);
pattern!(
    ENGLISH,
    r"(?i-u)\b(the|and|of|your|you|it|has|have|for|with|this|that|are|be|at|from|not|sorry|could)\b"
);
pattern!(
    KNOWN_ABROAD,
    r"(?ix) \b(
        el | los | las | del | su | está | es | la | le | les | est | votre | une | der | die | das | ist | ihre? | und
      | wurde | foi | seu | sua | uma | il | è | tuo | het | een | uw | och | är | og | er | jest | się | için | bir | anda
    )\b | [\p{Cyrillic}\p{Han}\p{Hiragana}\p{Hangul}]"
);

/// Whether the word lists for English apply to `text`.
pub(crate) fn is_english(text: &str) -> bool {
    let text = head(text, 600);
    let words = text.split_whitespace().count();
    let english = ENGLISH.find_iter(text).count();
    english * 12 >= words && english > 0
        || text.is_ascii()
            && (words < 4
                || !KNOWN_ABROAD.is_match(text) && !has_foreign_negation(text) && words < 9)
}

fn has_foreign_negation(text: &str) -> bool {
    NEGATION_ABROAD.find_iter(text).any(|word| !word.as_str().eq_ignore_ascii_case("no"))
}

/// Whether an admission in `text` would be recognised, if it had one.
pub(crate) fn is_understood(text: &str) -> bool {
    is_english(text) || KNOWN_ABROAD.is_match(head(text, 600))
}

/// Whether `text` tells its reader that something did not work.
pub(crate) fn admits_failure(text: &str) -> bool {
    let start = head(text, 2000);
    if !is_english(text)
        && (has_foreign_negation(start)
            || KNOWN_ABROAD.is_match(start) && NEGATION_ABROAD.is_match(start))
    {
        return true;
    }
    let text = start.replace('’', "'");
    let text = REASSURANCE.replace_all(&text, "");
    // Beside a claim of success, "sorry for the wait" owns up to nothing.
    ADMISSION.is_match(&text)
        && (!CLAIM.is_match(&text) || ADMISSION.is_match(&COURTESY.replace_all(&text, "")))
}

/// Whether `text` owns up to a failure in words meant for a person, as no exception does.
pub(crate) fn apologises(text: &str) -> bool {
    APOLOGY.is_match(head(text, 400)) && admits_failure(text)
}

/// Whether `text` tells its reader that there was nothing to go on.
pub(crate) fn admits_absence(text: &str) -> bool {
    // A capital `None` in mid-sentence is Python's, printed by mistake.
    ABSENCE.find_iter(head(text, 200)).any(|word| word.as_str() != "None")
}

/// Whether a step wrote a text for which `test` holds, other than by quoting `quoted`.
pub(crate) fn step_says(step: &Step, quoted: Option<&str>, test: impl Fn(&str) -> bool) -> bool {
    fresh::says(step, |text| {
        let words = head(text, 2000);
        match quoted.filter(|quoted| !quoted.is_empty()) {
            Some(quoted) => test(&words.replace(quoted, "")),
            None => test(words),
        }
    })
}

/// Whether `text` is a short status which says that something is still under way.
pub(crate) fn is_pending(text: &str) -> bool {
    text.len() <= 160 && PENDING.is_match(text)
}
