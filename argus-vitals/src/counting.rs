//! Tells running totals from each call's own counts, and adds the latter up.
//!
//! A total only grows, until the agent restarts. A call's own count falls about as often as it rises.

use argus_core::Vitals;

/// Two falls of the tokens within this many steps are a habit.
const RECENTLY: u32 = 20;
/// A restart follows at least this many steps in which tokens rose and coverage held.
const SHORTEST_ATTEMPT: u32 = 3;
/// Coverage that drops by this much has not merely been measured with noise.
const PLUNGE: f64 = 0.15;

/// Which of an agent's numbers describe a single call.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct PerCall {
    tokens: bool,
    findings: bool,
    errors: bool,
    sources: bool,
    /// Coverage cannot be added up, so then it says nothing about the whole task.
    pub(crate) coverage: bool,
}

impl PerCall {
    /// The totals after the step `now`, where `before` are those until then.
    pub(crate) fn totals(self, before: &Vitals, now: &Vitals) -> Vitals {
        let total = |is_per_call: bool, count: fn(&Vitals) -> u64| {
            count(now).saturating_add(if is_per_call { count(before) } else { 0 })
        };
        let mut totals = Vitals::new(
            total(self.findings, |v| v.findings_count),
            now.coverage_score,
            total(self.tokens, |v| v.total_tokens),
            total(self.errors, |v| v.error_count),
        );
        totals.sources_count = total(self.sources, |v| v.sources_count);
        totals.verified_sources_count = total(self.sources, |v| v.verified_sources_count);
        totals.unverified_sources_count = total(self.sources, |v| v.unverified_sources_count);
        totals
    }
}

/// How often a number has moved each way.
#[derive(Clone, Default)]
struct Moves {
    rises: u64,
    falls: u64,
}

impl Moves {
    fn note(&mut self, before: u64, now: u64) {
        self.rises += u64::from(now > before);
        self.falls += u64::from(now < before);
    }

    fn accumulates(&self) -> bool {
        self.rises > 2 * self.falls + 2
    }
}

/// What an agent's reports have shown of the way in which it counts.
#[derive(Clone, Default)]
pub(crate) struct Counting {
    last: Option<Vitals>,
    first_tokens: u64,
    steps: u64,
    best_coverage: f64,
    verdict: PerCall,
    tokens: Moves,
    findings: Moves,
    errors: Moves,
    sources: Moves,
    plunges: u64,
    /// Steps in a row in which tokens did not fall and coverage held.
    attempt: u32,
    /// Steps until the last fall of the tokens is no longer recent.
    fall_fades_in: u32,
    tokens_keep_falling: bool,
    /// Findings fell in a way that losing a few does not explain.
    findings_start_afresh: bool,
    /// Steps that gained coverage with findings to show, and yet no more than the step before.
    unexplained_gains: u32,
}

impl Counting {
    /// Takes one more report, and says how all of them are best read.
    pub(crate) fn note(&mut self, now: &Vitals) -> PerCall {
        match self.last.replace(now.clone()) {
            None => {
                self.first_tokens = now.total_tokens;
                self.best_coverage = now.coverage_score;
            }
            Some(last) if self.is_restart(&last, now) => {
                *self = Self::default();
                return self.note(now);
            }
            Some(last) => {
                self.compare(&last, now);
                self.verdict = self.decide(now);
            }
        }
        self.verdict
    }

    fn is_restart(&self, last: &Vitals, now: &Vitals) -> bool {
        !self.verdict.tokens
            && self.attempt >= SHORTEST_ATTEMPT
            && now.total_tokens < last.total_tokens
            && now.coverage_score < last.coverage_score
            && now.findings_count <= last.findings_count
    }

    fn compare(&mut self, last: &Vitals, now: &Vitals) {
        self.steps += 1;
        self.tokens.note(last.total_tokens, now.total_tokens);
        self.findings.note(last.findings_count, now.findings_count);
        self.errors.note(last.error_count, now.error_count);
        self.sources.note(sources(last), sources(now));
        self.plunges += u64::from(last.coverage_score - now.coverage_score > PLUNGE);

        let fell = now.total_tokens < last.total_tokens;
        let held = now.coverage_score >= last.coverage_score;
        self.attempt = if held && !fell { self.attempt.saturating_add(1) } else { 0 };
        self.tokens_keep_falling = self.fall_fades_in > 0 && (fell || self.tokens_keep_falling);
        self.fall_fades_in = if fell { RECENTLY } else { self.fall_fades_in.saturating_sub(1) };

        let gained = now.coverage_score > self.best_coverage;
        self.best_coverage = self.best_coverage.max(now.coverage_score);
        self.findings_start_afresh |=
            now.findings_count < last.findings_count && (gained || held && now.findings_count == 0);
        if gained && (1..=last.findings_count).contains(&now.findings_count) {
            self.unexplained_gains = self.unexplained_gains.saturating_add(1);
        }
    }

    fn decide(&self, now: &Vitals) -> PerCall {
        // A total grows by about its first value in each step, and a call's context by far less.
        let growth = now.total_tokens.saturating_sub(self.first_tokens);
        let tokens_creep =
            u128::from(growth) * 2 < u128::from(self.first_tokens) * u128::from(self.steps);
        let findings = !self.findings.accumulates()
            && (self.tokens.falls > 0
                || self.findings_start_afresh
                || tokens_creep && (self.unexplained_gains >= 2 || self.verdict.findings));
        let tokens = findings || self.tokens_keep_falling;
        PerCall {
            tokens,
            findings,
            errors: tokens && self.errors.falls > 0 && !self.errors.accumulates(),
            sources: findings && !self.sources.accumulates(),
            coverage: findings && self.plunges > 0 && self.plunges * 10 >= self.steps,
        }
    }
}

fn sources(vitals: &Vitals) -> u64 {
    let checked = vitals.verified_sources_count.saturating_add(vitals.unverified_sources_count);
    vitals.sources_count.max(checked)
}
