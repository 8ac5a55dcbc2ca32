//! Copies Python state into [`Value`]s, inside someone else's process.
//!
//! It never calls the user's code and never consumes an iterator. What it cannot copy becomes a
//! placeholder, and what a limit leaves out is noted. Whatever is unchanged since an earlier
//! capture comes back as the same handle.

mod leftovers;
mod marks;
mod version;

use std::sync::Arc;

use argus_core::{Kind, Value};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyDict, PyFloat, PyInt, PyList, PyString, PyTuple, PyType};
use rustc_hash::FxHashMap;

use leftovers::Leftovers;
use marks::{Checks, Marked, Marks};
use version::Version;

const DEEPEST: usize = 48;
/// The limits of one field, past which its largest parts are recorded as placeholders.
const MOST_VALUES: usize = 250_000;
const MOST_BYTES: usize = 32 << 20;
const MOST_SET_ASIDE: usize = 256;
/// A shorter text is quicker to compare than to look up.
const LONG_TEXT: usize = 128;

/// In a list that has grown, how many items are tried as the one that something was put before.
const MOST_PROBES: usize = 16;
/// A shorter list is not searched for items that have moved.
const LONG_LIST: usize = 8;

/// A text this long is compared with this many others, since it may quote one of them whole.
const VAST_TEXT: usize = 8192;
const MOST_RECENT: usize = 4;

const TOO_LARGE: &str = "too large";
const TOO_DEEP: &str = "nested too deeply";
const NOT_UNICODE: &str = "text that is not valid Unicode";

type Object<'py> = Bound<'py, PyAny>;

/// A field has passed a limit.
struct TooLarge;

/// `None` means equal to the earlier value that was offered.
type Captured = Result<Option<Value>, TooLarge>;

/// How the instances of a class are read. `argus._classes` decides.
struct Class {
    name: Arc<str>,
    reader: Reader,
    may_hide_fields: bool,
    /// Keeps the address from being reused.
    _type: Py<PyType>,
}

impl Class {
    fn data_of<'py>(&self, object: &Object<'py>) -> PyResult<Object<'py>> {
        match &self.reader {
            Reader::Builtin => Ok(object.clone()),
            Reader::Attributes => object.getattr(intern!(object.py(), "__dict__")),
            Reader::Function(read) => read.bind(object.py()).call1((object,)),
        }
    }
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
    /// What was last seen at an address, and in which step. Only a hint: the content is compared.
    containers: FxHashMap<usize, (Value, u32)>,
    /// The addresses of the open values in those two, as of this step and the one before. Each
    /// holds a whole copy of a text that grows, so they are soon let go.
    open_values: [Vec<usize>; 2],
    /// The latest vast texts that were new, oldest first.
    recent: Vec<Value>,
    /// By the address of a long container's value.
    marked: FxHashMap<usize, Marked>,
    /// How many steps have begun.
    step: u32,
    checks: Checks,
    /// How many containers have been met that were captured before.
    repeats: usize,
    /// The latest value of each field, for steps that are given only some of them.
    fields: FxHashMap<Box<str>, Value>,
    leftovers: Leftovers,
    /// Why some of the field in hand was left out.
    shortfall: Option<&'static str>,
    /// In a field that is too large, the values and bytes that the part in hand may have.
    share: Option<(usize, usize)>,
    /// Objects that were not copied in full, and may hold secrets.
    pub(crate) unrecorded: FxHashMap<usize, Py<PyAny>>,
    classes: FxHashMap<usize, Arc<Class>>,
    /// The containers that the walk is inside.
    open: Vec<(usize, Kind)>,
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
    /// Captures what a step is given. `earlier` is what the step before was given.
    /// If it `is_undisturbed`, nothing has been edited in place since a step last ended.
    pub(crate) fn input(
        &mut self,
        object: &Object<'_>,
        earlier: &Value,
        is_undisturbed: bool,
    ) -> Value {
        self.step += 1;
        self.drop_idle_marks();
        self.open_values.swap(0, 1);
        for at in self.open_values[0].drain(..) {
            self.texts.remove(&at);
            self.containers.remove(&at);
        }
        self.checks.begin_step(is_undisturbed);
        let input = self.state(object, earlier);
        self.checks.end_trust();
        let hidden = earlier.entries().filter(|(field, _)| input.get(field).is_none());
        self.fields.extend(hidden.map(|(field, value)| (field.into(), value.clone())));
        input
    }

    /// Captures a step's input when it ends. `earlier` is what that was at the start.
    pub(crate) fn input_again(&mut self, object: &Object<'_>, earlier: &Value) -> Value {
        self.checks.end_step();
        self.state(object, earlier)
    }

    /// Captures what a step returned. `input` is its input as it ended.
    pub(crate) fn update(&mut self, object: &Object<'_>, input: &Value) -> Value {
        let repeats = self.repeats;
        let update = self.state(object, input);
        // A reducer may edit what it is given, as `add_messages` does a message that has no id.
        if self.repeats != repeats {
            self.checks.expect_edits();
        }
        update
    }

    /// Captures a state. `earlier` is a value that it may have much in common with.
    pub(crate) fn state(&mut self, object: &Object<'_>, earlier: &Value) -> Value {
        self.field_depth = 1;
        self.field(None, object, Some(earlier)).unwrap_or_else(|| earlier.clone())
    }

    /// Captures one value.
    pub(crate) fn value(&mut self, object: &Object<'_>) -> Value {
        self.field_depth = 0;
        self.field(None, object, None).unwrap_or_default()
    }

    fn field(
        &mut self,
        name: Option<&str>,
        object: &Object<'_>,
        earlier: Option<&Value>,
    ) -> Option<Value> {
        self.values = 0;
        self.bytes = 0;
        let depth = self.open.len();
        let captured = self.any(object, earlier).unwrap_or_else(|TooLarge| {
            // Each part now gets an equal share, so that a small one survives beside a large one.
            self.open.truncate(depth);
            self.share = Some((MOST_VALUES, MOST_BYTES));
            let outline = self.any(object, earlier);
            self.values = 0;
            self.bytes = 0;
            self.share = None;
            outline.unwrap_or_else(|TooLarge| Some(Value::placeholder(TOO_LARGE)))
        });
        if let Some(why) = self.shortfall.take() {
            self.note_leftover(name, object, why);
        }
        captured
    }

    fn leave_out(&mut self, why: &'static str, earlier: Option<&Value>) -> Captured {
        self.shortfall = Some(why);
        unless_same(Value::placeholder(why), earlier)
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
        let data = class.data_of(object);
        let name = Some(&class.name);
        if let Ok(data) = data {
            if let Ok(dict) = data.cast::<PyDict>() {
                if class.may_hide_fields {
                    self.set_aside(object);
                }
                return self.map(object, dict, name, earlier);
            } else if let Ok(text) = data.cast::<PyString>() {
                return self.text(text, name, earlier);
            } else if data.is_instance_of::<PyList>() || data.is_instance_of::<PyTuple>() {
                return self.list(object, &data, name, earlier);
            } else if data.is_none() {
                return self.leave_out(TOO_LARGE, earlier);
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

    fn class_of(&mut self, object: &Object<'_>) -> PyResult<Arc<Class>> {
        let class = object.get_type();
        if let Some(known) = self.classes.get(&address(&class)) {
            return Ok(Arc::clone(known));
        }
        let py = object.py();
        let describe =
            py.import(intern!(py, "argus._classes"))?.getattr(intern!(py, "describe"))?;
        let (name, reader, may_hide_fields): (String, Object<'_>, bool) =
            describe.call1((&class,))?.extract()?;
        let reader = match () {
            () if reader.is_none() => Reader::Builtin,
            () if reader.is_instance_of::<PyString>() => Reader::Attributes,
            () => Reader::Function(reader.unbind()),
        };
        let described = Arc::new(Class {
            name: name.into(),
            reader,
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
        let most = self.share.map_or(MOST_BYTES.saturating_sub(self.bytes), |(_, bytes)| bytes);
        if class.is_none() && text.len().is_ok_and(|characters| characters > most) {
            return self.over_limit(earlier);
        }
        let Ok(content) = text.to_str() else { return self.leave_out(NOT_UNICODE, earlier) };
        if content.len() > most {
            return self.over_limit(earlier);
        }
        self.bytes += content.len();
        let is_tracked = content.len() >= LONG_TEXT && class.is_none();
        if is_tracked && let Some((_, known)) = self.texts.get(&address(text)) {
            return Ok((!earlier.is_some_and(|earlier| earlier.is(known))).then(|| known.clone()));
        }
        let same =
            earlier.filter(|e| e.as_str() == Some(content) && e.class() == class.map(|c| &**c));
        let new = same.is_none().then(|| Value::from(content).with_class(class.cloned()));
        let new = new.map(|new| self.as_a_version(new, earlier));
        if is_tracked && let Some(value) = new.as_ref().or(same) {
            self.texts.insert(address(text), (text.clone().into_any().unbind(), value.clone()));
            self.open_values[0].extend(value.is_open().then(|| address(text)));
        }
        Ok(new)
    }

    /// `text`, sharing what it can with the one in its place, or else with a recent one.
    fn as_a_version(&mut self, text: Value, earlier: Option<&Value>) -> Value {
        let is_vast = text.len() >= VAST_TEXT && self.field_depth > 0;
        let text = earlier.into_iter().fold(text, Value::after);
        let mut others = self.recent.iter().rev().filter(|_| is_vast && self.step > 0);
        let text = match others.find(|other| text.series().is_none() && may_quote(&text, other)) {
            Some(quoted) => text.after(quoted),
            None => text,
        };
        if is_vast {
            self.recent.drain(..self.recent.len().saturating_sub(MOST_RECENT - 1));
            self.recent.push(text.clone());
        }
        text
    }

    fn over_limit(&mut self, earlier: Option<&Value>) -> Captured {
        if self.share.is_some() { self.leave_out(TOO_LARGE, earlier) } else { Err(TooLarge) }
    }

    /// Guards against cycles, depth and size, and picks the earlier value that `fill` compares with.
    fn container(
        &mut self,
        object: &Object<'_>,
        (kind, length, class): (Kind, usize, Option<&Arc<str>>),
        earlier: Option<&Value>,
        fill: impl FnOnce(&mut Self, Option<&Value>, &mut Marks) -> Captured,
    ) -> Captured {
        let at = address(object);
        let share = self.share;
        if share.map_or(self.values + length > MOST_VALUES, |(values, _)| length > values) {
            return self.over_limit(earlier);
        }
        let fits = |value: &&Value| value.kind() == kind && value.class() == class.map(|c| &**c);
        let offered = earlier.filter(fits);
        if length == 0 && offered.is_some_and(Value::is_empty) {
            return Ok(None);
        } else if self.open.contains(&(at, kind)) {
            return unless_same(Value::placeholder("circular reference"), earlier);
        } else if self.open.len() >= DEEPEST {
            return self.leave_out(TOO_DEEP, earlier);
        }
        let is_better =
            |known: &&Value| known.len() == length && !offered.is_some_and(|o| o.is(known));
        // Addresses are reused. What lies under the same keys is a better guide than an old hint,
        // but the items of a list may have moved.
        let is_trusted = |step: u32| {
            offered.is_none()
                || self.open.iter().any(|(_, outer)| *outer == Kind::List)
                || step + 1 >= self.step && !self.open.is_empty()
        };
        let hint = self.containers.get(&at).filter(|(_, step)| is_trusted(*step));
        let known = hint.map(|(known, _)| known).filter(fits).filter(is_better).cloned();
        self.open.push((at, kind));
        self.share = share.map(|(values, bytes)| (values / length.max(1), bytes / length.max(1)));
        let like = known.as_ref().or(offered);
        // Each field of a state has limits of its own, and so is always walked.
        let is_state = kind == Kind::Map && self.open.len() == self.field_depth;
        let mut marks = self.marks_after(like.filter(|_| !is_state), length);
        let filled = fill(self, like, &mut marks)?;
        self.share = share;
        self.open.pop();
        self.repeats += usize::from(filled.is_none());
        let filled = filled.map(|new| new.with_class(class.cloned()));
        if let Some(value) = filled.as_ref().or(like) {
            self.keep_marks(value, marks);
        }
        let Some(new) = filled else { return Ok(known) };
        let is_left_out = |item: &Value| item.as_placeholder() == Some(TOO_LARGE);
        if share.is_some() && new.item(0).is_some() && new.items().all(is_left_out) {
            return self.leave_out(TOO_LARGE, earlier);
        }
        self.containers.insert(at, (new.clone(), self.step));
        self.open_values[0].extend(new.is_open().then_some(at));
        Ok(Some(new))
    }

    fn list(
        &mut self,
        object: &Object<'_>,
        data: &Object<'_>,
        class: Option<&Arc<str>>,
        earlier: Option<&Value>,
    ) -> Captured {
        let list = data.cast::<PyList>().ok();
        let tuple = data.cast::<PyTuple>().ok();
        let length = list.map(|list| list.len()).or(tuple.map(|tuple| tuple.len())).unwrap_or(0);
        self.container(object, (Kind::List, length, class), earlier, |walker, like, marks| {
            let items: Vec<_> =
                list.into_iter().flatten().chain(tuple.into_iter().flatten()).collect();
            let mut version = Version::new(like, Value::list);
            let old_length = like.map_or(0, Value::len);
            let mut growth = items.len().saturating_sub(old_length);
            let mut probes = if old_length >= LONG_LIST { MOST_PROBES } else { 0 };
            // The next of the earlier items, and how many new ones are known to come first.
            let mut next = 0;
            let mut inserted = 0;
            for (index, item) in items.iter().enumerate() {
                if inserted > 0 || !walker.is_unchanged(marks, next, None, item) {
                    let old = like.filter(|_| inserted == 0).and_then(|like| like.item(next));
                    let counts = (walker.values, walker.bytes);
                    let new = walker.any(item, old)?;
                    walker.mark(marks, None, item, counts);
                    if let Some(new) = new {
                        if let Some(old) = old {
                            let ahead = &items[index..];
                            inserted = walker.distance_to(old, ahead, growth, &mut probes);
                            growth -= inserted;
                            next += usize::from(inserted == 0);
                        }
                        inserted = inserted.saturating_sub(1);
                        version.push(new);
                        continue;
                    }
                }
                version.keep(next);
                next += 1;
            }
            Ok(version.finish())
        })
    }

    /// How many new items stand before `old` in `items`, up to `growth`. 0 means it was replaced.
    fn distance_to(
        &mut self,
        old: &Value,
        items: &[Object<'_>],
        growth: usize,
        probes: &mut usize,
    ) -> usize {
        let counts = (self.values, self.bytes);
        let depth = self.open.len();
        let share = self.share;
        // Most often everything new is in one place.
        for distance in (growth > 0).then_some(growth).into_iter().chain(1..growth) {
            let Some(item) = items.get(distance).filter(|_| *probes > 0) else { break };
            *probes -= 1;
            let is_old = matches!(self.any(item, Some(old)), Ok(None));
            (self.values, self.bytes) = counts;
            self.share = share;
            self.open.truncate(depth);
            if is_old {
                return distance;
            }
        }
        0
    }

    fn map(
        &mut self,
        object: &Object<'_>,
        dict: &Bound<'_, PyDict>,
        class: Option<&Arc<str>>,
        earlier: Option<&Value>,
    ) -> Captured {
        self.container(object, (Kind::Map, dict.len(), class), earlier, |walker, like, marks| {
            // Another thread may change the dict whenever Python code runs, so it is read at once.
            let entries: Vec<_> = dict.iter().collect();
            let mut version = Version::new(like, Value::map);
            let mut next = 0;
            let mut unmatched = like.map_or(0, Value::len);
            for (index, (key_object, child)) in entries.iter().enumerate() {
                if walker.is_unchanged(marks, next, Some(key_object), child) {
                    version.keep(next);
                    next += 1;
                    unmatched = unmatched.saturating_sub(1);
                    continue;
                }
                let key = key_text(key_object, index);
                let counts = (walker.values, walker.bytes);
                let old = like.filter(|_| unmatched > 0).and_then(|like| {
                    let in_place = like.entry(next).filter(|(name, _)| *name == key);
                    let at = in_place.map(|_| next).or_else(|| like.index_of(&key))?;
                    Some((at, in_place.or_else(|| like.entry(at))?.1))
                });
                let before = old.map(|(_, value)| value);
                let new = if walker.open.len() != walker.field_depth {
                    walker.any(child, before)?
                } else if let Some(hidden) = walker.fields.get(&*key).filter(|_| old.is_none()) {
                    let hidden = hidden.clone();
                    walker.field(Some(&key), child, Some(&hidden)).or(Some(hidden))
                } else {
                    walker.field(Some(&key), child, before)
                };
                walker.mark(marks, Some(key_object), child, counts);
                if let Some((at, _)) = old {
                    next = at + 1;
                    unmatched -= 1;
                }
                match new {
                    Some(new) => version.push((Arc::<str>::from(key), new)),
                    None => version.keep(next - 1),
                }
            }
            Ok(version.finish())
        })
    }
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

/// Whether `text` has the middle of `other` in it. Comparing two unrelated texts in full is slow.
fn may_quote(text: &Value, other: &Value) -> bool {
    let middle = other.len() / 2;
    let sample = other.read_part(middle..middle + 64).unwrap_or_default();
    memchr::memmem::find(text.as_str().unwrap_or_default().as_bytes(), sample.as_bytes()).is_some()
}
