//! Values that live on the other side of a plugin's boundary, and are read only as far as asked.

use std::sync::OnceLock;

use super::{Kind, Value};

/// A text, list or map that another copy of this crate owns. Only the plugin SDK implements it.
#[doc(hidden)]
pub trait ForeignSource: Send + Sync {
    fn text(&self) -> Option<&str>;
    fn class(&self) -> Option<&str>;
    fn address(&self) -> usize;
    fn digest(&self) -> u64;
    fn index_of(&self, key: &str) -> Option<usize>;
    fn key(&self, index: usize) -> Option<&str>;
    fn child(&self, index: usize) -> Value;
}

pub(super) struct Foreign {
    pub(super) kind: Kind,
    pub(super) len: usize,
    pub(super) source: Box<dyn ForeignSource>,
    children: Slots,
}

impl Foreign {
    pub(super) fn new(kind: Kind, len: usize, source: Box<dyn ForeignSource>) -> Self {
        Self { kind, len, source, children: Slots::default() }
    }

    pub(super) fn child(&self, kind: Kind, index: usize) -> Option<&Value> {
        let exists = self.kind == kind && index < self.len;
        exists.then(|| self.children.at(index).get_or_init(|| self.source.child(index)))
    }
}

const FAN_OUT: usize = 4;

/// The children read so far, as a trie, so that one item of a long list is cheap to reach.
#[derive(Default)]
struct Slots {
    here: [OnceLock<Value>; FAN_OUT],
    deeper: OnceLock<Box<[OnceLock<Box<Slots>>; FAN_OUT]>>,
}

impl Slots {
    fn at(&self, index: usize) -> &OnceLock<Value> {
        let mut slots = self;
        let mut rest = index / FAN_OUT;
        while rest > 0 {
            slots =
                slots.deeper.get_or_init(Box::default)[rest % FAN_OUT].get_or_init(Box::default);
            rest /= FAN_OUT;
        }
        &slots.here[index % FAN_OUT]
    }
}
