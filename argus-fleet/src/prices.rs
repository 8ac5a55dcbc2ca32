//! What models cost.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use argus_core::{CallKind, Run, Usage};
use globset::{GlobBuilder, GlobMatcher};
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use crate::facts::model_usage;

const TABLE: &str = include_str!("prices.tsv");
/// What libraries and clouds put before the maker's own name for a model.
const PREFIXES: &str = "openai anthropic google gemini models vertex_ai google_genai google-gla \
                        azure bedrock us eu apac global xai mistralai mistral deepseek cohere";

/// Dollars for a million tokens.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields, expecting = "`input`, `output` and perhaps `cached`")]
#[non_exhaustive]
pub struct Price {
    /// Of input.
    pub input: f64,
    /// Of output.
    pub output: f64,
    /// Of input that comes from a cache, if that differs.
    pub cached: Option<f64>,
}

impl Price {
    fn of(self, usage: Usage) -> f64 {
        let fresh = usage.input_tokens.saturating_sub(usage.cached_tokens) as f64 * self.input;
        let cached = usage.cached_tokens as f64 * self.cached.unwrap_or(self.input);
        (fresh + cached + usage.output_tokens as f64 * self.output) / 1e6
    }
}

/// A line of the built-in table.
struct Listing {
    names: Vec<&'static str>,
    price: Price,
    /// From how many input tokens a call costs more, and how much.
    long_input: Option<(f64, Price)>,
}

static LISTINGS: LazyLock<Vec<Listing>> =
    LazyLock::new(|| TABLE.lines().filter_map(Listing::parse).collect());

impl Listing {
    fn parse(line: &'static str) -> Option<Self> {
        let (names, numbers) = line.split_once('\t')?;
        let numbers: Vec<f64> = numbers.split('\t').filter_map(|it| it.parse().ok()).collect();
        let price = |at: usize| match numbers.get(at..at + 3)? {
            &[input, output, cached] => Some(Price { input, output, cached: Some(cached) }),
            _ => None,
        };
        let long_input = numbers.get(3).copied().zip(price(4));
        Some(Self { names: names.split(' ').collect(), price: price(0)?, long_input })
    }

    fn find(model: &str) -> Option<&'static Self> {
        let model = model.to_lowercase();
        let mut name = model.trim();
        while let Some((prefix, rest)) = name.split_once(['/', ':', '.'])
            && PREFIXES.split_whitespace().any(|known| known == prefix)
        {
            name = rest;
        }
        // `ollama/…` and `…:8b` name somebody's own copy.
        if name.contains('/') || name.contains(':') && name.ends_with('b') {
            return None;
        }
        let fits = |pattern: &&str| match (pattern.starts_with('*'), pattern.ends_with('*')) {
            (true, true) => name.contains(pattern.trim_matches('*')),
            (true, false) => name.ends_with(pattern.trim_matches('*')),
            (false, true) => name.starts_with(pattern.trim_matches('*')),
            (false, false) => name == *pattern,
        };
        LISTINGS.iter().find(|listing| listing.names.iter().any(fits))
    }

    fn price_of(&self, usage: Usage) -> Price {
        let higher = self.long_input.filter(|(from, _)| usage.input_tokens as f64 > *from);
        higher.map_or(self.price, |(_, price)| price)
    }
}

/// The `prices` option: names and globs, which come before the built-in table.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(try_from = "BTreeMap<String, Json>", into = "BTreeMap<String, Price>")]
pub struct Prices(Vec<(GlobMatcher, Price)>);

impl TryFrom<BTreeMap<String, Json>> for Prices {
    type Error = String;

    fn try_from(written: BTreeMap<String, Json>) -> Result<Self, String> {
        let entry = |name: &str, price: Json| {
            let price: Price = serde_json::from_value(price).map_err(|error| error.to_string())?;
            if price.input.min(price.output).min(price.cached.unwrap_or(0.0)) < 0.0 {
                return Err("a price cannot be below 0".to_owned());
            }
            let glob = GlobBuilder::new(name.trim()).case_insensitive(true).build();
            Ok((glob.map_err(|error| error.kind().to_string())?.compile_matcher(), price))
        };
        let entries = written
            .into_iter()
            .map(|(name, price)| entry(&name, price).map_err(|why| format!("for `{name}`, {why}")));
        let mut entries: Vec<_> = entries.collect::<Result<_, _>>()?;
        // A name comes before a glob, and a longer glob before a shorter one.
        entries.sort_by_key(|(matcher, _)| {
            let pattern = matcher.glob().glob();
            (pattern.contains(['*', '?', '[', '{']), std::cmp::Reverse(pattern.len()))
        });
        Ok(Self(entries))
    }
}

impl From<Prices> for BTreeMap<String, Price> {
    fn from(prices: Prices) -> Self {
        prices.0.into_iter().map(|(matcher, price)| (matcher.glob().to_string(), price)).collect()
    }
}

impl Prices {
    /// Where the built-in table comes from, and its date.
    pub fn source() -> &'static str {
        TABLE.lines().next().unwrap_or_default().trim_start_matches("# ")
    }

    /// Sets the cost of the run and of each call. The run has none if it spent tokens on a model
    /// that has no price.
    pub fn apply(&self, run: &mut Run) {
        let mut costs = BTreeMap::new();
        let mut is_whole = true;
        let mut listings = BTreeMap::new();
        let mut each = Vec::new();
        for (model, usage) in model_usage(run) {
            if usage.total() == 0 {
                each.push(None);
                continue;
            }
            let own = self.0.iter().find(|(matcher, _)| matcher.is_match(model));
            let listing = listings.entry(model).or_insert_with(|| Listing::find(model));
            let price = own.map(|(_, price)| *price).or(listing.map(|it| it.price_of(usage)));
            let cost = price.map(|price| price.of(usage));
            match cost {
                Some(cost) => *costs.entry(model.to_owned()).or_insert(0.0) += cost,
                None => is_whole = false,
            }
            each.push(cost);
        }
        let calls = run.steps.iter_mut().flat_map(|step| &mut step.calls);
        for (call, cost) in calls.filter(|call| call.kind == CallKind::Model).zip(each) {
            call.cost_usd = cost;
        }
        run.summary.cost_usd = (is_whole && !costs.is_empty()).then(|| costs.values().sum());
        run.summary.cost_by_model = costs;
    }
}
