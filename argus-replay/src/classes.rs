//! Writes the classes of a graph's state into plain JSON, and reads them back.

use argus_core::{Kind, Value};

const CLASS: &str = "$class";
const DATA: &str = "$data";
const UNRECORDED: &str = "$unrecorded";

pub(crate) fn written(value: &Value) -> Value {
    if let Some(what) = value.as_placeholder() {
        return Value::map([(UNRECORDED, what.into())]);
    }
    let data = with_children(value, written);
    let looks_marked = value.get(CLASS).or(value.get(UNRECORDED)).is_some();
    match value.class() {
        None if !looks_marked => data,
        class => Value::map([(CLASS, class.map_or(Value::NULL, Value::from)), (DATA, data)]),
    }
}

pub(crate) fn read(value: &Value) -> Value {
    match (value.get(CLASS), value.get_str(UNRECORDED)) {
        (Some(class), _) => {
            with_children(value.at(DATA), read).with_class(class.as_str().map(Into::into))
        }
        (_, Some(what)) => Value::placeholder(what),
        _ => with_children(value, read),
    }
}

fn with_children(value: &Value, convert: fn(&Value) -> Value) -> Value {
    match value.kind() {
        Kind::List => Value::list(value.items().map(convert)),
        Kind::Map => Value::map(value.entries().map(|(key, child)| (key, convert(child)))),
        _ => value.clone(),
    }
}
