//! What a run costs.
#![allow(clippy::unwrap_used)]

use argus_core::{Call, CallKind, Run, Step, Usage};
use argus_fleet::Prices;
use serde_json::json;

fn cost(prices: serde_json::Value, calls: &[(&str, Usage)]) -> Option<f64> {
    let mut run = Run::default();
    let mut step = Step::default();
    for (model, usage) in calls {
        let mut call = Call::new(CallKind::Model, *model);
        call.usage = *usage;
        step.calls.push(call);
    }
    run.steps.push(step);
    serde_json::from_value::<Prices>(prices).unwrap().apply(&mut run);
    run.summary.cost_usd
}

#[test]
fn a_model_is_known_under_the_names_that_libraries_give_it() {
    let listed = |model| cost(json!({}), &[(model, Usage::new(1000, 1000))]);
    for name in ["GPT-4o", "openai/gpt-4o", "openai:gpt-4o", "gpt-4o-2024-08-06"] {
        assert_eq!(listed(name), Some(0.0125), "{name}");
    }
    let on_bedrock = listed("us.anthropic.claude-sonnet-4-5-20250929-v1:0");
    assert!(on_bedrock.is_some() && on_bedrock == listed("claude-sonnet-4-5"));
    assert_eq!(["house-model", "ollama/gpt-4o", "deepseek-r1:8b", ""].map(listed), [None; 4]);
}

#[test]
fn a_long_input_costs_more_where_the_maker_says_so() {
    let each = |tokens| {
        cost(json!({}), &[("claude-sonnet-4-5", Usage::new(tokens, 0))]).unwrap() / tokens as f64
    };
    assert!(each(300_000) > 1.5 * each(100_000));
}

#[test]
fn own_prices_come_first_and_the_most_exact_wins() {
    let prices =
        json!({"*": {"input": 9, "output": 9}, "gpt-*": {"input": 2, "output": 8, "cached": 0.5}});
    let usage = Usage::new(3_000_000, 1_000_000).with_cached(2_000_000);
    assert_eq!(cost(prices, &[("gpt-4o", usage)]), Some(2.0 + 1.0 + 8.0));
}

#[test]
fn one_unknown_model_leaves_a_run_without_a_cost() {
    let usage = Usage::new(10, 10);
    assert_eq!(cost(json!({}), &[("gpt-4o", usage), ("house-model", usage)]), None);
    assert_eq!(cost(json!({"local": {"input": 0, "output": 0}}), &[("local", usage)]), Some(0.0));
}
