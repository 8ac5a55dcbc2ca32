//! What was changed in a release, and may explain how it fares.

use std::collections::{BTreeMap, BTreeSet};

use argus_core::{Run, excerpt};
use similar::TextDiff;

use super::{Change, EXAMPLES, Measure, Pair, examples, measures};
use crate::facts::prompts_of;
use crate::{Facts, Share, Use, UseKind};

const LONGEST_DIFF: usize = 4000;

pub(super) fn find(pair: &Pair) -> Vec<Change> {
    let tools = measures::by_tool(pair);
    let results = tools.iter().filter_map(|(tool, uses)| result_change(&pair.graph, tool, uses));
    model_change(pair).into_iter().chain(results).collect()
}

/// A thing that was always or never so needs no statistics.
fn has_moved(before: Share, after: Share) -> bool {
    let gap = (before.rate() - after.rate()).abs();
    gap == 1.0 || gap >= 0.2 && before.chance_beside(after) < 1e-4
}

fn model_change(pair: &Pair) -> Option<Change> {
    let [before, after] = [&pair.before, &pair.after].map(|runs| {
        let mut counts = BTreeMap::<&str, u64>::new();
        let models = runs.iter().flat_map(|run| run.used(UseKind::Model));
        models.for_each(|model| *counts.entry(&model.name).or_default() += 1);
        let whole = runs.iter().filter(|run| run.used(UseKind::Model).next().is_some()).count();
        (counts, whole as u64)
    });
    let share = |(counts, whole): &(BTreeMap<&str, u64>, u64), model| Share {
        part: counts.get(model).copied().unwrap_or(0),
        whole: *whole,
    };
    let mut models = before.0.keys().chain(after.0.keys());
    let has_changed = models.any(|model| has_moved(share(&before, model), share(&after, model)));
    (has_changed && before.1.min(after.1) > 0).then_some(())?;
    let [from, to] = [&before, &after].map(|side| {
        let named = side.0.keys().map(|model| (model, share(side, model)));
        let named = named.filter(|(_, share)| share.rate() >= 0.05).map(|(model, share)| {
            if share.part == share.whole { model.to_string() } else { format!("{model} ({share})") }
        });
        excerpt(&named.collect::<Vec<_>>().join(", "), 300)
    });
    let explanation = format!("The model changed from `{from}` to `{to}`.");
    Some(Change {
        diff: Some(format!("-{from}\n+{to}\n")),
        before: from.into(),
        after: to.into(),
        examples: examples(&pair.after),
        ..Change::new(&pair.graph, Measure::Model, None, explanation)
    })
}

/// What a tool's results nearly always had, and now lack.
fn result_change(graph: &str, tool: &str, uses: &[Vec<(&Facts, &Use)>; 2]) -> Option<Change> {
    let [before, after] = uses
        .each_ref()
        .map(|side| side.iter().filter(|(_, used)| !used.shape.is_empty()).collect::<Vec<_>>());
    (before.len().min(after.len()) >= EXAMPLES).then_some(())?;
    let candidates: BTreeSet<_> = before.iter().take(5).flat_map(|it| &it.1.shape).collect();
    let mut lost = Vec::new();
    for (key, kind) in candidates {
        let has = |it: &&(&Facts, &Use)| it.1.shape.get(key) == Some(kind);
        let [had, kept] = [&before, &after].map(|side| side.iter().map(has).collect::<Share>());
        if had.rate() >= 0.9 && kept.rate() < had.rate() && has_moved(had, kept) {
            let showing: Vec<_> = after.iter().filter(|it| !has(it)).collect();
            lost.push((key, kind, showing[0].1.shape.get(key), showing));
        }
    }
    let (first_key, .., showing) = lost.first()?;
    let examples = examples(showing.iter().map(|it| it.0));
    // When the whole result is of another type, its keys go without saying.
    lost.truncate(if first_key.is_empty() { 1 } else { 5 });
    let mut said = Vec::new();
    let mut was = Vec::new();
    let mut is = Vec::new();
    for (key, kind, now, _) in lost {
        let name = if key.is_empty() { "result" } else { key };
        was.push((name, kind.as_str().into()));
        is.extend(now.map(|now| (name, now.as_str().into())));
        said.push(match now {
            Some(now) if key.is_empty() => format!("are {now}, and were {kind}"),
            Some(now) => format!("have {now} in `{key}`, which was {kind}"),
            None => format!("have lost the key `{key}`"),
        });
    }
    let explanation = format!("The results of `{}` {}.", excerpt(tool, 80), said.join(", and "));
    Some(Change {
        before: argus_core::Value::map(was),
        after: argus_core::Value::map(is),
        examples,
        ..Change::new(graph, Measure::ToolResult, Some(tool), explanation)
    })
}

/// A run's system prompts, with the digits of dates and times set to 0.
fn prompt_of(run: &Run) -> String {
    let is_digit = |c: char| c.is_ascii_digit();
    let is_a_time =
        |word: &str| word.split(['-', '/', ':']).filter(|it| it.starts_with(is_digit)).count() > 2;
    let text = prompts_of(run).map(|text| text.to_string()).collect::<Vec<_>>().join("\n");
    let words = text.split_inclusive(char::is_whitespace);
    words.map(|it| if is_a_time(it) { it.replace(is_digit, "0") } else { it.to_owned() }).collect()
}

/// The first prompt, with `…` for each word that not all the others have.
fn template(prompts: &[String]) -> Option<String> {
    let (first, others) = prompts.split_first()?;
    let others: Vec<BTreeSet<&str>> =
        others.iter().map(|it| it.split_whitespace().collect()).collect();
    let fixed = |word| if others.iter().all(|other| other.contains(word)) { word } else { "…" };
    let line = |line| {
        let mut words: Vec<&str> = str::split_whitespace(line).map(fixed).collect();
        words.dedup_by(|a, b| [*a, *b] == ["…"; 2]);
        words.join(" ") + "\n"
    };
    Some(first.lines().map(line).collect())
}

/// How the system prompt differs between a few runs of each side. What varies among the runs of
/// one side, such as a customer's name, does not count.
pub fn prompt_change(graph: &str, before: &[Run], after: &[Run]) -> Option<Change> {
    let [old, new] = [before, after].map(|runs| runs.iter().map(prompt_of).collect::<Vec<_>>());
    let from = template(&old)?;
    let to = template(&new)?;
    // Whether none of the prompts has one of the template's lines.
    let lacks = |prompts: &[String], template: &str| {
        let plain = |prompt: &String| prompt.split_whitespace().collect::<Vec<_>>().join(" ");
        let prompts: Vec<String> = prompts.iter().map(plain).collect();
        let has = |prompt: &str, line: &str| line.split('…').all(|it| prompt.contains(it.trim()));
        template.lines().any(|line| !prompts.iter().any(|prompt| has(prompt, line)))
    };
    (lacks(&new, &from) || lacks(&old, &to)).then_some(())?;
    let mut differ = TextDiff::configure();
    let lines = differ.timeout(std::time::Duration::from_millis(200)).diff_lines(&from, &to);
    let diff = lines.unified_diff().context_radius(1).missing_newline_hint(false).to_string();
    let explanation = "The system prompt changed.".to_owned();
    Some(Change {
        diff: Some(diff[..diff.floor_char_boundary(LONGEST_DIFF)].to_owned()),
        before: excerpt(&from, 200).into(),
        after: excerpt(&to, 200).into(),
        examples: after.iter().take(EXAMPLES).map(|run| run.summary.id.clone()).collect(),
        ..Change::new(graph, Measure::Prompt, None, explanation)
    })
}
