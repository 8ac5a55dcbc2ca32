//! A sequence as a balanced tree, so that its versions can share what they have in common.

use std::ops::Range;
use std::sync::Arc;

use super::Value;

/// What a rope can hold.
pub(super) trait Item: Clone {
    /// The most items in one leaf. An edit copies the leaves that it touches.
    const LEAF: usize = 32;
    /// How many items must agree before two versions count as back in step.
    const ANCHOR: usize = 1;

    /// Whether two slices of one length hold the very same items.
    fn are_same(these: &[Self], those: &[Self]) -> bool;

    /// Whether [`Value::at_rest`] has work to do in any of `items`.
    fn any_is_open(_items: &[Self]) -> bool {
        false
    }
}

impl Item for u8 {
    const LEAF: usize = 512;
    const ANCHOR: usize = 32;

    fn are_same(these: &[u8], those: &[u8]) -> bool {
        these == those
    }
}

impl Item for Value {
    fn are_same(these: &[Self], those: &[Self]) -> bool {
        these.iter().zip(those).all(|(this, that)| this.is(that))
    }

    fn any_is_open(items: &[Self]) -> bool {
        items.iter().any(Value::is_open)
    }
}

/// An AVL tree with the items in its leaves.
#[derive(Clone)]
pub(super) struct Rope<T> {
    shape: Shape<T>,
    len: usize,
    height: u8,
    is_open: bool,
}

#[derive(Clone)]
enum Shape<T> {
    Leaf(Arc<[T]>),
    Pair(Arc<[Rope<T>; 2]>),
}

impl<T: Item> Rope<T> {
    pub(super) fn new(items: Vec<T>) -> Self {
        if items.len() <= T::LEAF { Self::leaf(items.into()) } else { Self::copy_of(&items) }
    }

    pub(super) fn copy_of(items: &[T]) -> Self {
        if items.len() <= T::LEAF {
            return Self::leaf(items.into());
        }
        let (left, right) = items.split_at(items.len().div_ceil(T::LEAF) / 2 * T::LEAF);
        Self::pair(Self::copy_of(left), Self::copy_of(right))
    }

    fn leaf(items: Arc<[T]>) -> Self {
        let len = items.len();
        let is_open = T::any_is_open(&items);
        Self { shape: Shape::Leaf(items), len, height: 0, is_open }
    }

    fn pair(left: Self, right: Self) -> Self {
        Self {
            len: left.len + right.len,
            height: left.height.max(right.height) + 1,
            is_open: left.is_open || right.is_open,
            shape: Shape::Pair(Arc::new([left, right])),
        }
    }

    fn halves(&self) -> Option<[Self; 2]> {
        match &self.shape {
            Shape::Leaf(_) => None,
            Shape::Pair(halves) => Some((**halves).clone()),
        }
    }

    /// A pair of trees whose heights differ by at most two.
    fn balanced(left: Self, right: Self) -> Self {
        if left.height > right.height + 1
            && let Some([outer, inner]) = left.halves()
        {
            return match inner.halves().filter(|_| inner.height > outer.height) {
                Some([a, b]) => Self::pair(Self::pair(outer, a), Self::pair(b, right)),
                None => Self::pair(outer, Self::pair(inner, right)),
            };
        }
        if right.height > left.height + 1
            && let Some([inner, outer]) = right.halves()
        {
            return match inner.halves().filter(|_| inner.height > outer.height) {
                Some([a, b]) => Self::pair(Self::pair(left, a), Self::pair(b, outer)),
                None => Self::pair(Self::pair(left, inner), outer),
            };
        }
        Self::pair(left, right)
    }

    /// These items and then those of `next`. A lone leaf sinks to its neighbour, and fills it.
    pub(super) fn join(self, next: Self) -> Self {
        match (&self.shape, &next.shape) {
            _ if self.len == 0 => next,
            _ if next.len == 0 => self,
            (Shape::Leaf(first), Shape::Leaf(second)) if self.len + next.len <= T::LEAF => {
                Self::leaf([&**first, &**second].concat().into())
            }
            (Shape::Pair(halves), _) if self.height > next.height + 1 || next.height == 0 => {
                Self::balanced(halves[0].clone(), halves[1].clone().join(next))
            }
            (_, Shape::Pair(halves)) if next.height > self.height + 1 || self.height == 0 => {
                Self::balanced(self.join(halves[0].clone()), halves[1].clone())
            }
            _ => Self::pair(self, next),
        }
    }

    /// The items in `range`, which must lie within the rope.
    pub(super) fn slice(&self, range: Range<usize>) -> Self {
        match &self.shape {
            _ if range.len() == self.len => self.clone(),
            Shape::Leaf(items) => Self::leaf(items[range].into()),
            Shape::Pair(halves) => {
                let [left, right] = &**halves;
                let middle = halves[0].len;
                if range.end <= middle {
                    left.slice(range)
                } else if range.start >= middle {
                    right.slice(range.start - middle..range.end - middle)
                } else {
                    left.slice(range.start..middle).join(right.slice(0..range.end - middle))
                }
            }
        }
    }

    pub(super) fn len(&self) -> usize {
        self.len
    }

    /// The leaf that holds `index`, or else the last, and the index of its first item.
    pub(super) fn leaf_at(&self, index: usize) -> (usize, &[T]) {
        let mut rope = self;
        let mut start = 0;
        loop {
            match &rope.shape {
                Shape::Leaf(items) => return (start, items),
                Shape::Pair(halves) if index < start + halves[0].len => rope = &halves[0],
                Shape::Pair(halves) => (rope, start) = (&halves[1], start + halves[0].len),
            }
        }
    }

    pub(super) fn get(&self, index: usize) -> Option<&T> {
        let (start, leaf) = self.leaf_at(index);
        leaf.get(index - start)
    }

    /// A quicker [`get`](Self::get) for indexes that follow each other.
    pub(super) fn cursor<'a>(&'a self) -> impl FnMut(usize) -> Option<&'a T> {
        let (mut start, mut leaf) = self.leaf_at(0);
        move |index| {
            if index < start || index >= start + leaf.len() {
                (start, leaf) = self.leaf_at(index);
            }
            leaf.get(index - start)
        }
    }

    pub(super) fn is_open(&self) -> bool {
        self.is_open
    }

    /// The same rope, with `close` applied in each leaf that has something open.
    pub(super) fn closed(&self, close: &impl Fn(&T) -> T) -> Self {
        match &self.shape {
            _ if !self.is_open => self.clone(),
            Shape::Leaf(items) => Self::leaf(items.iter().map(close).collect()),
            Shape::Pair(halves) => Self::pair(halves[0].closed(close), halves[1].closed(close)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_stays_shallow_wherever_it_grows() {
        let places: [fn(usize) -> usize; 3] = [|_| 0, |len| len, |len| len / 3];
        for place in places {
            let mut rope = Rope::<Value>::new(Vec::new());
            for len in 0..10_000 {
                let before = rope.slice(0..place(len));
                let after = rope.slice(place(len)..len);
                rope = before.join(Rope::new(vec![Value::NULL])).join(after);
            }
            assert_eq!(rope.len(), 10_000);
            assert!(rope.height <= 14, "{}", rope.height);
        }
    }
}
