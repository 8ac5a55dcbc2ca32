//! Copies Python state into [`Value`]s, inside someone else's process.
//!
//! It never calls the user's code and never consumes an iterator. What it cannot copy becomes a
//! placeholder. Whatever is unchanged since an earlier capture comes back as the same handle.

use std::sync::Arc;

use argus_core::{Kind, Value};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyDict, PyFloat, PyInt, PyList, PyString, PyTuple, PyType};
use rustc_hash::FxHashMap;

const DEEPEST: usize = 48;
/// The limits of one field, past which it is recorded as a placeholder.
const MOST_VALUES: usize = 250_000;
const MOST_BYTES: usize = 32 << 20;
const MOST_SET_ASIDE: usize = 256;
/// A shorter text is quicker to compare than to look up.
const LONG_TEXT: usize = 128;

/// In a history, only this many of the latest messages are compared in full on each step.
const RECENT_MESSAGES: usize = 4;

type Object<'py> = Bound<'py, PyAny>;

/// A field has passed a limit.
struct TooLarge;

/// `None` means equal to the earlier value that was offered.
type Captured = Result<Option<Value>, TooLarge>;

/// How the instances of a class are read. `argus._classes` decides.
struct Class {
    name: Arc<str>,
    reader: Reader,
    is_message: bool,
    may_hide_fields: bool,
    /// Keeps the address from being reused.
    _type: Py<PyType>,
}

enum Reader {
    /// As the built-in type that it derives from, if any.
    Builtin,
    Attributes,
    /// A function of ours that returns plain data.
    Function(Py<PyAny>),
}

#[derive(Default)]
pub(crate) struct Walker {
    /// Strings cannot change, so identity is enough while a reference is held.
    texts: FxHashMap<usize, (Py<PyAny>, Value)>,
    /// What was last seen at an address. Only a hint: the content is compared.
    containers: FxHashMap<usize, Value>,
    /// Each chat message that has been captured.
    messages: FxHashMap<usize, (Py<PyAny>, Value)>,
    /// Whether older messages may have been edited in place since the last walk.
    pub(crate) rereads_history: bool,
    /// Objects that were not copied in full, and may hold secrets.
    pub(crate) unrecorded: FxHashMap<usize, Py<PyAny>>,
    classes: FxHashMap<usize, Arc<Class>>,
    /// The containers that the walk is inside.
    open: Vec<usize>,
    /// How deep the fields are, each of which has limits of its own.
    field_depth: usize,
    values: usize,
    bytes: usize,
}

fn unless_same(value: Value, earlier: Option<&Value>) -> Captured {
    Ok(Some(value).filter(|value| !earlier.is_some_and(|earlier| earlier.is(value))))
}

fn address(object: &Object<'_>) -> usize {
    object.as_ptr().addr()
}

impl Walker {
    /// Captures a state or an update. `earlier` is a value that it may have much in common with.
    pub(crate) fn state(&mut self, object: &Object<'_>, earlier: &Value) -> Value {
        self.field_depth = 1;
        self.field(object, Some(earlier)).unwrap_or_else(|| earlier.clone())
    }

    /// Captures one value.
    pub(crate) fn value(&mut self, object: &Object<'_>) -> Value {
        self.field_depth = 0;
        self.field(object, None).unwrap_or_default()
    }

    fn field(&mut self, object: &Object<'_>, earlier: Option<&Value>) -> Option<Value> {
        (self.values, self.bytes) = (0, 0);
        let depth = self.open.len();
        self.any(object, earlier).unwrap_or_else(|TooLarge| {
            self.open.truncate(depth);
            (self.values, self.bytes) = (0, 0);
            Some(Value::placeholder("too large"))
        })
    }

    fn any(&mut self, object: &Object<'_>, earlier: Option<&Value>) -> Captured {
        self.values += 1;
        if let Ok(text) = object.cast_exact::<PyString>() {
            self.text(text, None, earlier)
        } else if object.is_none() {
            unless_same(Value::NULL, earlier)
        } else if let Ok(dict) = object.cast_exact::<PyDict>() {
            let class = self.class_by_keys(dict);
            self.map(object, dict, class.as_ref(), earlier)
        } else if object.is_exact_instance_of::<PyList>() {
            self.list(object, object, None, earlier)
        } else if let Ok(flag) = object.cast_exact::<PyBool>() {
            unless_same(flag.is_true().into(), earlier)
        } else if object.is_instance_of::<PyInt>() {
            let whole = object.extract::<i64>().map(Value::from);
            let whole = whole.unwrap_or_else(|_| Value::placeholder("integer beyond 64 bits"));
            unless_same(self.with_own_class(object, whole), earlier)
        } else if let Ok(number) = object.cast::<PyFloat>() {
            unless_same(self.with_own_class(object, number.value().into()), earlier)
        } else {
            self.instance(object, earlier)
        }
    }

    /// An `IntEnum` is a number to the rules, and a member of its class to a replay.
    fn with_own_class(&mut self, object: &Object<'_>, number: Value) -> Value {
        if object.is_exact_instance_of::<PyInt>() || object.is_exact_instance_of::<PyFloat>() {
            return number;
        }
        number.with_class(self.class_of(object).ok().map(|class| Arc::clone(&class.name)))
    }

    /// Keys are recorded as text, so a replay has to be told what they were.
    fn class_by_keys(&mut self, dict: &Bound<'_, PyDict>) -> Option<Arc<str>> {
        let (key, _) = dict.iter().next()?;
        if key.is_exact_instance_of::<PyString>() {
            None
        } else if key.is_exact_instance_of::<PyInt>() {
            Some("builtins:dict[int]".into())
        } else if key.is_instance_of::<PyString>() {
            Some(format!("builtins:dict[{}]", self.class_of(&key).ok()?.name).into())
        } else {
            None
        }
    }

    fn instance(&mut self, object: &Object<'_>, earlier: Option<&Value>) -> Captured {
        let Ok(class) = self.class_of(object) else {
            return unless_same(Value::placeholder("object"), earlier);
        };
        let data = match &class.reader {
            Reader::Builtin => Ok(object.clone()),
            Reader::Attributes => object.getattr(intern!(object.py(), "__dict__")),
            Reader::Function(read) => read.bind(object.py()).call1((object,)),
        };
        let name = Some(&class.name);
        if let Ok(data) = data {
            if let Ok(dict) = data.cast::<PyDict>() {
                let captured = self.map(object, dict, name, earlier)?;
                if class.may_hide_fields {
                    self.set_aside(object);
                }
                if class.is_message
                    && let Some(value) = captured.as_ref().or(earlier)
                {
                    self.messages.insert(address(object), (object.clone().unbind(), value.clone()));
                }
                return Ok(captured);
            } else if let Ok(text) = data.cast::<PyString>() {
                return self.text(text, name, earlier);
            } else if data.is_instance_of::<PyList>() || data.is_instance_of::<PyTuple>() {
                return self.list(object, &data, name, earlier);
            }
        }
        self.set_aside(object);
        unless_same(Value::placeholder(class.name.rsplit(':').next().unwrap_or_default()), earlier)
    }

    fn set_aside(&mut self, object: &Object<'_>) {
        if self.unrecorded.len() < MOST_SET_ASIDE {
            self.unrecorded.entry(address(object)).or_insert_with(|| object.clone().unbind());
        }
    }

    /// Whether `item` is the very message that `before` recorded. Comparing all of every message
    /// on every step would make a long chat slow.
    fn is_settled_message(&self, item: &Object<'_>, before: Option<&Value>) -> bool {
        let known = self.messages.get(&address(item)).filter(|_| !self.rereads_history);
        known.zip(before).is_some_and(|((_, known), before)| before.is(known))
    }

    fn class_of(&mut self, object: &Object<'_>) -> PyResult<Arc<Class>> {
        let class = object.get_type();
        if let Some(known) = self.classes.get(&address(&class)) {
            return Ok(Arc::clone(known));
        }
        let py = object.py();
        let describe =
            py.import(intern!(py, "argus._classes"))?.getattr(intern!(py, "describe"))?;
        let (name, reader, is_message, may_hide_fields): (String, Object<'_>, bool, bool) =
            describe.call1((&class,))?.extract()?;
        let reader = match () {
            () if reader.is_none() => Reader::Builtin,
            () if reader.is_instance_of::<PyString>() => Reader::Attributes,
            () => Reader::Function(reader.unbind()),
        };
        let described = Arc::new(Class {
            name: name.into(),
            reader,
            is_message,
            may_hide_fields,
            _type: class.clone().unbind(),
        });
        self.classes.insert(address(&class), Arc::clone(&described));
        Ok(described)
    }

    fn text(
        &mut self,
        text: &Bound<'_, PyString>,
        class: Option<&Arc<str>>,
        earlier: Option<&Value>,
    ) -> Captured {
        // Asking for UTF-8 can make Python keep a copy, so the size comes first.
        if class.is_none() && text.len().is_ok_and(|characters| characters > MOST_BYTES) {
            return Err(TooLarge);
        }
        let Ok(content) = text.to_str() else {
            return unless_same(Value::placeholder("text that is not valid Unicode"), earlier);
        };
        self.bytes += content.len();
        if self.bytes > MOST_BYTES {
            return Err(TooLarge);
        }
        let is_tracked = content.len() >= LONG_TEXT && class.is_none();
        if is_tracked && let Some((_, known)) = self.texts.get(&address(text)) {
            return Ok((!earlier.is_some_and(|earlier| earlier.is(known))).then(|| known.clone()));
        }
        let same =
            earlier.filter(|e| e.as_str() == Some(content) && e.class() == class.map(|c| &**c));
        let new = same.is_none().then(|| Value::from(content).with_class(class.cloned()));
        if is_tracked && let Some(value) = new.as_ref().or(same) {
            self.texts.insert(address(text), (text.clone().into_any().unbind(), value.clone()));
        }
        Ok(new)
    }

    /// Guards against cycles, depth and size, and picks the earlier value that `fill` compares with.
    fn container(
        &mut self,
        object: &Object<'_>,
        (kind, length, class): (Kind, usize, Option<&Arc<str>>),
        earlier: Option<&Value>,
        fill: impl FnOnce(&mut Self, Option<&Value>) -> Captured,
    ) -> Captured {
        let at = address(object);
        if self.values + length > MOST_VALUES {
            return Err(TooLarge);
        }
        let fits = |value: &&Value| value.kind() == kind && value.class() == class.map(|c| &**c);
        let offered = earlier.filter(fits);
        if length == 0 && offered.is_some_and(Value::is_empty) {
            return Ok(None);
        } else if self.open.contains(&at) {
            return unless_same(Value::placeholder("circular reference"), earlier);
        } else if self.open.len() >= DEEPEST {
            return unless_same(Value::placeholder("nested too deeply"), earlier);
        }
        let is_better =
            |known: &&Value| known.len() == length && !offered.is_some_and(|o| o.is(known));
        let known = self.containers.get(&at).filter(fits).filter(is_better).cloned();
        self.open.push(at);
        let filled = fill(self, known.as_ref().or(offered))?;
        self.open.pop();
        let Some(new) = filled.map(|new| new.with_class(class.cloned())) else { return Ok(known) };
        self.containers.insert(at, new.clone());
        Ok(Some(new))
    }

    fn list(
        &mut self,
        object: &Object<'_>,
        data: &Object<'_>,
        class: Option<&Arc<str>>,
        earlier: Option<&Value>,
    ) -> Captured {
        let (list, tuple) = (data.cast::<PyList>().ok(), data.cast::<PyTuple>().ok());
        let length = list.map(|list| list.len()).or(tuple.map(|tuple| tuple.len())).unwrap_or(0);
        self.container(object, (Kind::List, length, class), earlier, |walker, like| {
            let items = list.into_iter().flatten().chain(tuple.into_iter().flatten());
            let (mut changes, mut count) = (Vec::new(), 0);
            for item in items {
                let before = like.and_then(|like| like.item(count));
                if count + RECENT_MESSAGES >= length || !walker.is_settled_message(&item, before) {
                    changes.extend(walker.any(&item, before)?.map(|new| (count, new)));
                }
                count += 1;
            }
            if changes.is_empty() && like.is_some_and(|like| like.len() == count) {
                return Ok(None);
            }
            if let Some(like) =
                like.filter(|like| changes.first().is_some_and(|(at, _)| *at == like.len()))
            {
                return Ok(Some(like.extended(changes.into_iter().map(|(_, new)| new).collect())));
            }
            let values = merge(count, changes, |index| like?.item(index));
            Ok(Some(Value::list_after(earlier.unwrap_or(&Value::NULL), values.collect())))
        })
    }

    fn map(
        &mut self,
        object: &Object<'_>,
        dict: &Bound<'_, PyDict>,
        class: Option<&Arc<str>>,
        earlier: Option<&Value>,
    ) -> Captured {
        self.container(object, (Kind::Map, dict.len(), class), earlier, |walker, like| {
            // Another thread may change the dict whenever Python code runs, so it is read at once.
            let entries: Vec<_> = dict.iter().collect();
            let mut changes = Vec::new();
            let mut is_same = like.is_some_and(|like| like.len() == entries.len());
            for (index, (key, child)) in entries.iter().enumerate() {
                let key = key_text(key, index);
                let in_place =
                    like.and_then(|like| like.entry(index)).filter(|(name, _)| *name == key);
                is_same &= in_place.is_some();
                let before = in_place.map(|(_, value)| value).or_else(|| like?.get(&key));
                let new = if walker.open.len() == walker.field_depth {
                    walker.field(child, before)
                } else {
                    walker.any(child, before)?
                };
                changes.extend(
                    new.or_else(|| before.filter(|_| in_place.is_none()).cloned())
                        .map(|new| (index, new)),
                );
            }
            if is_same && changes.is_empty() {
                return Ok(None);
            }
            let keys = entries.iter().enumerate().map(|(index, (key, _))| key_text(key, index));
            Ok(Some(Value::map(
                keys.zip(merge(entries.len(), changes, |index| Some(like?.entry(index)?.1))),
            )))
        })
    }
}

/// The children of a container: those that changed, and the earlier ones between them.
fn merge<'a>(
    count: usize,
    changes: Vec<(usize, Value)>,
    earlier: impl Fn(usize) -> Option<&'a Value>,
) -> impl Iterator<Item = Value> {
    let mut changes = changes.into_iter().peekable();
    (0..count).map(move |index| match changes.next_if(|(at, _)| *at == index) {
        Some((_, new)) => new,
        None => earlier(index).cloned().unwrap_or_default(),
    })
}

fn key_text<'a>(key: &'a Object<'_>, index: usize) -> std::borrow::Cow<'a, str> {
    if let Ok(text) = key.cast::<PyString>() {
        return text.to_string_lossy();
    }
    match key.is_exact_instance_of::<PyInt>().then(|| key.extract::<i64>().ok()).flatten() {
        Some(number) => number.to_string().into(),
        None => format!("[UNRECORDED: key {index}]").into(),
    }
}
