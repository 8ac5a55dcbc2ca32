//! An immutable tree whose unchanged parts are shared between steps.

mod diff;
mod foreign;
mod map;
mod rope;
mod serial;
mod string;
mod text;
mod versions;

use std::borrow::Cow;
use std::num::NonZeroU64;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use diff::Sequence;
pub use diff::Span;
use foreign::Foreign;
pub use foreign::ForeignSource;
use map::Map;
use rope::Rope;
use string::Text;
pub use text::{excerpt, printable};
pub use versions::Piece;

/// What a [`Value`] holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Kind {
    /// No value.
    Null,
    /// True or false.
    Bool,
    /// A 64-bit integer.
    Int,
    /// A finite floating-point number.
    Float,
    /// A string.
    Text,
    /// An ordered sequence.
    List,
    /// String keys in insertion order.
    Map,
    /// Something that could not be recorded.
    Placeholder,
}

/// A handle on JSON-like data. Cloning is cheap, whatever the size.
///
/// Accessors never fail: asking a number for its items gives none.
#[derive(Clone, Default)]
pub struct Value(Repr);

#[derive(Clone, Default)]
enum Repr {
    #[default]
    Null,
    Bool(bool),
    Int(i64),
    Float(f64),
    /// An integer or a float that had a class of its own, such as a member of an enumeration.
    Classed(Arc<(Value, Arc<str>)>),
    Text(Arc<Shared<Text>>),
    List(Arc<Shared<Rope<Value>>>),
    Map(Arc<Shared<Map>>),
    Placeholder(Arc<Box<str>>),
    Foreign(Arc<Foreign>),
}

#[derive(Clone)]
struct Shared<T> {
    data: T,
    class: Option<Arc<str>>,
    digest: OnceLock<u64>,
    series: Option<NonZeroU64>,
    at_rest: OnceLock<Box<Value>>,
}

impl<T: Clone> Shared<T> {
    fn new(data: T) -> Arc<Self> {
        let (digest, at_rest) = Default::default();
        Arc::new(Self { data, class: None, digest, series: None, at_rest })
    }

    fn set_class(self: &mut Arc<Self>, class: Option<Arc<str>>) {
        let node = Arc::make_mut(self);
        node.class = class;
        node.at_rest.take();
    }
}

impl Value {
    /// No value.
    pub const NULL: Value = Value(Repr::Null);

    /// A list of `items`.
    pub fn list(items: impl IntoIterator<Item = Value>) -> Self {
        Self(Repr::List(Shared::new(Rope::new(items.into_iter().collect()))))
    }

    /// A map of `entries`, in their order.
    pub fn map<K: Into<Arc<str>>>(entries: impl IntoIterator<Item = (K, Value)>) -> Self {
        let entries = entries.into_iter().map(|(key, value)| (key.into(), value)).collect();
        Self(Repr::Map(Shared::new(Map::new(Rope::new(entries)))))
    }

    /// A marker for something that could not be recorded, such as `"generator"`.
    pub fn placeholder(what: impl Into<Box<str>>) -> Self {
        Self(Repr::Placeholder(Arc::new(what.into())))
    }

    #[doc(hidden)]
    pub fn foreign(kind: Kind, len: usize, source: Box<dyn ForeignSource>) -> Self {
        Self(Repr::Foreign(Arc::new(Foreign::new(kind, len, source))))
    }

    /// Notes the type that a number, text, list or map had in the watched program.
    #[must_use]
    pub fn with_class(mut self, class: Option<Arc<str>>) -> Self {
        match &mut self.0 {
            Repr::Text(node) => node.set_class(class),
            Repr::List(node) => node.set_class(class),
            Repr::Map(node) => node.set_class(class),
            Repr::Classed(node) => return node.0.clone().with_class(class),
            Repr::Int(_) | Repr::Float(_) => {
                if let Some(class) = class {
                    return Self(Repr::Classed(Arc::new((self, class))));
                }
            }
            _ => {}
        }
        self
    }

    /// The type in the watched program, as `module:Name`, unless it was plain data.
    pub fn class(&self) -> Option<&str> {
        match &self.0 {
            Repr::Text(node) => node.class.as_deref(),
            Repr::List(node) => node.class.as_deref(),
            Repr::Map(node) => node.class.as_deref(),
            Repr::Classed(node) => Some(&node.1),
            Repr::Foreign(node) => node.source.class(),
            _ => None,
        }
    }

    /// What this value holds.
    pub fn kind(&self) -> Kind {
        match &self.0 {
            Repr::Null => Kind::Null,
            Repr::Bool(_) => Kind::Bool,
            Repr::Int(_) => Kind::Int,
            Repr::Float(_) => Kind::Float,
            Repr::Classed(node) => node.0.kind(),
            Repr::Text(_) => Kind::Text,
            Repr::List(_) => Kind::List,
            Repr::Map(_) => Kind::Map,
            Repr::Placeholder(_) => Kind::Placeholder,
            Repr::Foreign(node) => node.kind,
        }
    }

    /// Whether there is no value.
    pub fn is_null(&self) -> bool {
        matches!(self.0, Repr::Null)
    }

    /// The boolean, if this is one.
    pub fn as_bool(&self) -> Option<bool> {
        match self.0 {
            Repr::Bool(value) => Some(value),
            _ => None,
        }
    }

    /// The integer, if this is one.
    pub fn as_i64(&self) -> Option<i64> {
        match self.0 {
            Repr::Int(value) => Some(value),
            Repr::Classed(ref node) => node.0.as_i64(),
            _ => None,
        }
    }

    /// The number, if this is an integer or a float.
    pub fn as_f64(&self) -> Option<f64> {
        match self.0 {
            Repr::Int(value) => Some(value as f64),
            Repr::Float(value) => Some(value),
            Repr::Classed(ref node) => node.0.as_f64(),
            _ => None,
        }
    }

    /// The text, if this is one.
    pub fn as_str(&self) -> Option<&str> {
        match &self.0 {
            Repr::Text(node) => Some(node.data.as_str()),
            Repr::Foreign(node) => node.source.text(),
            _ => None,
        }
    }

    /// The text, if this is one. Unlike [`as_str`](Self::as_str), it leaves no copy behind in a
    /// value that is [at rest](Self::at_rest), so it suits a walk over every step of a run.
    pub fn read(&self) -> Option<Cow<'_, str>> {
        self.read_part(0..usize::MAX)
    }

    /// Likewise for the bytes in `range`. Each end moves back to the start of a character.
    pub fn read_part(&self, range: Range<usize>) -> Option<Cow<'_, str>> {
        if let Repr::Text(node) = &self.0 {
            return Some(node.data.read(range));
        }
        let text = self.as_str()?;
        let text = &text[..text.floor_char_boundary(range.end)];
        Some(text[text.floor_char_boundary(range.start)..].into())
    }

    /// What could not be recorded, if this is a placeholder.
    pub fn as_placeholder(&self) -> Option<&str> {
        match &self.0 {
            Repr::Placeholder(what) => Some(what),
            _ => None,
        }
    }

    /// Items of a list, entries of a map or bytes of a text; otherwise 0.
    pub fn len(&self) -> usize {
        match &self.0 {
            Repr::Text(node) => node.data.len(),
            Repr::List(node) => node.data.len(),
            Repr::Map(node) => node.data.entries.len(),
            Repr::Foreign(node) => node.len,
            _ => 0,
        }
    }

    /// Whether this is null, blank text, or a list or map with nothing in it.
    pub fn is_empty(&self) -> bool {
        match self.kind() {
            Kind::Null => true,
            Kind::Text => [64, usize::MAX]
                .into_iter()
                .all(|end| self.read_part(0..end).is_some_and(|text| text.trim_start().is_empty())),
            Kind::List | Kind::Map => self.len() == 0,
            _ => false,
        }
    }

    /// The value of a map under `key`.
    pub fn get(&self, key: &str) -> Option<&Value> {
        match &self.0 {
            Repr::Map(node) => Some(&node.data.entries.get(node.data.index_of(key)?)?.1),
            Repr::Foreign(node) => node.child(Kind::Map, node.source.index_of(key)?),
            _ => None,
        }
    }

    /// The position of `key` among a map's entries.
    pub fn index_of(&self, key: &str) -> Option<usize> {
        match &self.0 {
            Repr::Map(node) => node.data.index_of(key),
            Repr::Foreign(node) => node.source.index_of(key),
            _ => None,
        }
    }

    /// The value at a dotted path of keys, such as `spec.replicas`, or null if there is none.
    pub fn at(&self, path: &str) -> &Value {
        static NULL: Value = Value::NULL;
        path.split('.').try_fold(self, |value, key| value.get(key)).unwrap_or(&NULL)
    }

    /// The text of a map under `key`.
    pub fn get_str(&self, key: &str) -> Option<&str> {
        self.get(key)?.as_str()
    }

    /// The item of a list at `index`.
    pub fn item(&self, index: usize) -> Option<&Value> {
        match &self.0 {
            Repr::List(node) => node.data.get(index),
            Repr::Foreign(node) => node.child(Kind::List, index),
            _ => None,
        }
    }

    /// The entry of a map at `index`.
    pub fn entry(&self, index: usize) -> Option<(&str, &Value)> {
        match &self.0 {
            Repr::Map(node) => node.data.entries.get(index).map(|(key, value)| (&**key, value)),
            Repr::Foreign(node) => node.source.key(index).zip(node.child(Kind::Map, index)),
            _ => None,
        }
    }

    /// The items of a list.
    pub fn items(&self) -> impl DoubleEndedIterator<Item = &Value> {
        let mut cursor = match &self.0 {
            Repr::List(node) => Some(node.data.cursor()),
            _ => None,
        };
        (0..self.len_of(Kind::List)).filter_map(move |index| match &mut cursor {
            Some(item) => item(index),
            None => self.item(index),
        })
    }

    /// The entries of a map.
    pub fn entries(&self) -> impl DoubleEndedIterator<Item = (&str, &Value)> {
        let mut cursor = match &self.0 {
            Repr::Map(node) => Some(node.data.entries.cursor()),
            _ => None,
        };
        (0..self.len_of(Kind::Map)).filter_map(move |index| match &mut cursor {
            Some(entry) => entry(index).map(|(key, value)| (&**key, value)),
            None => self.entry(index),
        })
    }

    /// The items of a list or the values of a map.
    pub fn children(&self) -> impl DoubleEndedIterator<Item = &Value> {
        self.items().chain(self.entries().map(|(_, value)| value))
    }

    /// Whether `test` holds for this value or anything inside it.
    pub fn any(&self, test: &mut impl FnMut(&Value) -> bool) -> bool {
        test(self) || self.children().any(|child| child.any(test))
    }

    fn len_of(&self, kind: Kind) -> usize {
        if self.kind() == kind { self.len() } else { 0 }
    }

    /// Where a text, list or map lives. It identifies the value while a handle on it is held,
    /// which lets a walk skip what it has seen.
    pub fn address(&self) -> Option<usize> {
        match &self.0 {
            Repr::Text(node) => Some(Arc::as_ptr(node).addr()),
            Repr::List(node) => Some(Arc::as_ptr(node).addr()),
            Repr::Map(node) => Some(Arc::as_ptr(node).addr()),
            Repr::Foreign(node) => Some(node.source.address()),
            _ => None,
        }
    }

    /// Whether both are handles on one value, or equal scalars. Takes constant time.
    pub fn is(&self, other: &Value) -> bool {
        match (&self.0, &other.0) {
            (Repr::Null, Repr::Null) => true,
            (Repr::Bool(a), Repr::Bool(b)) => a == b,
            (Repr::Int(a), Repr::Int(b)) => a == b,
            (Repr::Float(a), Repr::Float(b)) => a == b,
            (Repr::Classed(a), Repr::Classed(b)) => a == b,
            (Repr::Placeholder(a), Repr::Placeholder(b)) => a == b,
            _ => self.address().is_some_and(|address| other.address() == Some(address)),
        }
    }

    /// A hash of the content, computed once. Equal values have equal digests.
    pub fn digest(&self) -> u64 {
        let mix = |seed: u64, word: u64| xxh3_64_with_seed(&word.to_le_bytes(), seed);
        match &self.0 {
            // Plugins compare their own digests with the host's, so the recipe must not change.
            Repr::Foreign(node) => node.source.digest(),
            Repr::Null => 0,
            Repr::Bool(value) => mix(1, u64::from(*value)),
            Repr::Int(value) => mix(2, value.cast_unsigned()),
            // Adding zero makes -0.0 hash as 0.0, which it equals.
            Repr::Float(value) => mix(3, (value + 0.0).to_bits()),
            Repr::Classed(node) => node.0.digest(),
            Repr::Placeholder(what) => xxh3_64_with_seed(what.as_bytes(), 4),
            Repr::Text(node) => {
                *node.digest.get_or_init(|| xxh3_64(node.data.read(0..usize::MAX).as_bytes()))
            }
            Repr::List(node) => {
                *node.digest.get_or_init(|| self.items().fold(5, |h, item| mix(h, item.digest())))
            }
            Repr::Map(node) => *node.digest.get_or_init(|| {
                let entries =
                    self.entries().map(|(k, v)| xxh3_64_with_seed(k.as_bytes(), v.digest()));
                entries.fold(6, u64::wrapping_add)
            }),
        }
    }
}

/// Compares content. Classes and the order of a map's keys do not count.
impl PartialEq for Value {
    fn eq(&self, other: &Self) -> bool {
        if self.is(other) {
            return true;
        }
        if self.kind() != other.kind() || self.len() != other.len() {
            return false;
        }
        match self.kind() {
            Kind::Int => self.as_i64() == other.as_i64(),
            Kind::Float => self.as_f64() == other.as_f64(),
            Kind::Text => self.read() == other.read(),
            Kind::List => self.items().eq(other.items()),
            Kind::Map => self.entries().zip(other.entries()).all(|((key, value), beside)| {
                if key == beside.0 { value == beside.1 } else { other.get(key) == Some(value) }
            }),
            _ => false,
        }
    }
}

impl From<bool> for Value {
    fn from(value: bool) -> Self {
        Self(Repr::Bool(value))
    }
}

impl From<i64> for Value {
    fn from(value: i64) -> Self {
        Self(Repr::Int(value))
    }
}

impl From<u32> for Value {
    fn from(value: u32) -> Self {
        i64::from(value).into()
    }
}

impl From<u64> for Value {
    fn from(value: u64) -> Self {
        i64::try_from(value).map_or_else(|_| (value as f64).into(), Self::from)
    }
}

/// NaN and the infinities become placeholders, since JSON cannot hold them.
impl From<f64> for Value {
    fn from(value: f64) -> Self {
        if value.is_finite() {
            Self(Repr::Float(value))
        } else {
            Self::placeholder(value.to_string())
        }
    }
}

impl From<String> for Value {
    fn from(text: String) -> Self {
        Self(Repr::Text(Shared::new(Text::Plain(text.into()))))
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self(Repr::Text(Shared::new(Text::Plain(text.into()))))
    }
}
