//! Redacts recorded HTTP. It is never cut, and JSON stays JSON, so that it can be served again.

use argus_core::{Exchange, Value};

use super::keys::Keys;
use super::secrets::Collector;
use super::values::Scrubber;

/// Returns the URL and the two bodies of each exchange, parsed where they are JSON.
pub(super) fn collect(exchanges: &[Exchange], collector: &mut Collector<'_>) -> Vec<Value> {
    for (name, value) in exchanges.iter().flat_map(|made| &made.headers) {
        collector.collect_alone(&Value::map([(name.as_str(), value.as_str().into())]));
    }
    let texts = exchanges
        .iter()
        .flat_map(|made| [Some(&made.url), made.request.as_ref(), made.body.as_ref()]);
    let parsed = |text: &String| {
        let json = serde_json::from_str::<Value>(text)
            .ok()
            .filter(|json| json.children().next().is_some());
        json.unwrap_or_else(|| text.as_str().into())
    };
    let values: Vec<Value> = texts.flatten().map(parsed).collect();
    values.iter().for_each(|value| collector.collect(value));
    values
}

pub(super) fn scrub(
    exchanges: &mut [Exchange],
    collected: &[Value],
    keys: &Keys,
    scrubber: &mut Scrubber<'_>,
) {
    let texts = exchanges
        .iter_mut()
        .flat_map(|made| [Some(&mut made.url), made.request.as_mut(), made.body.as_mut()]);
    for (text, value) in texts.flatten().zip(collected) {
        let scrubbed = scrubber.state(value);
        if !scrubbed.is(value) {
            *text = scrubbed.as_str().map_or_else(
                || serde_json::to_string(&scrubbed).unwrap_or_default(),
                str::to_owned,
            );
        }
    }
    for made in exchanges {
        made.headers.retain(|(name, _)| keys.mark(name).is_none());
        made.headers.iter_mut().for_each(|(_, value)| scrubber.sentence(value));
    }
}
