//! A quick way to tell that a child of a long list or dict has not changed.
//!
//! Any of them may be edited in place, so each is checked on every step. Texts and numbers cannot
//! change, so it is enough that every container in the child still holds the very same objects.

use argus_core::Value;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyDict, PyFloat, PyInt, PyList, PyString, PyTuple};

use super::{Object, Reader, Walker};

/// A shorter container is compared in full, and so is a child with more objects in it.
const FEWEST_CHILDREN: usize = 16;
const MOST_OBJECTS: usize = 256;
/// For how many steps marks are kept that nothing uses.
const LONGEST_IDLE: u32 = 8;

/// Each container in a child with the number of its parts, followed by those keys and children.
/// It is one piece of memory, since the time of a check goes on fetching that.
type Contents = Box<[(Py<PyAny>, usize)]>;

/// The objects that one child was made of.
pub(super) struct Mark {
    key: Option<Py<PyAny>>,
    child: Py<PyAny>,
    contents: Contents,
    /// What it counts towards the limits of its field.
    size: (usize, usize),
}

/// The marks of one captured container.
pub(super) struct Marked {
    /// Keeps its address from being reused.
    _value: Value,
    marks: Vec<Option<Mark>>,
    step: u32,
    check: u32,
}

/// Numbers the checks that are made as a step begins and as it ends. If nothing can have edited the
/// state between the end of one step and the start of the next, one check serves for both.
#[derive(Default)]
pub(super) struct Checks {
    latest: u32,
    is_of_an_end: bool,
    /// The check whose results still hold.
    trusted: Option<u32>,
}

impl Checks {
    pub(super) fn begin_step(&mut self, is_undisturbed: bool) {
        self.trusted = (is_undisturbed && self.is_of_an_end).then_some(self.latest);
        self.latest += 1;
        self.is_of_an_end = false;
    }

    pub(super) fn end_trust(&mut self) {
        self.trusted = None;
    }

    pub(super) fn expect_edits(&mut self) {
        self.is_of_an_end = false;
    }

    pub(super) fn end_step(&mut self) {
        self.latest += 1;
        self.is_of_an_end = true;
    }
}

/// The marks of a container's earlier version, and those of the version in hand.
#[derive(Default)]
pub(super) struct Marks {
    is_on: bool,
    /// Whether the old ones have been checked, and nothing has been edited since.
    are_trusted: bool,
    old: Vec<Option<Mark>>,
    /// How many of the old ones still stand at the start. The new ones follow those.
    kept: usize,
    new: Vec<Option<Mark>>,
}

impl Walker {
    /// Takes over the marks of `like`, for a version with `length` children.
    pub(super) fn marks_after(&mut self, like: Option<&Value>, length: usize) -> Marks {
        let is_on = length >= FEWEST_CHILDREN && self.share.is_none();
        let Some(like) = like.filter(|like| is_on && length >= like.len() / 2) else {
            return Marks::default();
        };
        let old = like.address().and_then(|at| self.marked.remove(&at));
        Marks {
            is_on,
            are_trusted: old.as_ref().is_some_and(|old| Some(old.check) == self.checks.trusted),
            old: old.map_or(Vec::new(), |old| old.marks),
            ..Marks::default()
        }
    }

    pub(super) fn keep_marks(&mut self, value: &Value, marks: Marks) {
        let Marks { is_on, old: mut marks, kept, new, .. } = marks;
        if let Some(at) = value.address().filter(|_| is_on && kept + new.len() == value.len()) {
            marks.truncate(kept);
            marks.extend(new);
            let check = self.checks.latest;
            self.marked.insert(at, Marked { _value: value.clone(), marks, step: self.step, check });
        }
    }

    pub(super) fn drop_idle_marks(&mut self) {
        self.marked.retain(|_, marked| self.step - marked.step <= LONGEST_IDLE);
    }

    /// Whether the next child is, unchanged, the one that the earlier version has at `index`.
    pub(super) fn is_unchanged(
        &mut self,
        marks: &mut Marks,
        index: usize,
        key: Option<&Object<'_>>,
        child: &Object<'_>,
    ) -> bool {
        let Some(slot) = marks.old.get_mut(index) else { return false };
        let matches = |mark: &&Mark| {
            mark.is_of(key, child) && (marks.are_trusted || mark.is_intact(child.py()))
        };
        let Some(mark) = slot.as_ref().filter(matches) else { return false };
        self.values += mark.size.0;
        self.bytes += mark.size.1;
        if index == marks.kept && marks.new.is_empty() {
            marks.kept += 1;
        } else {
            marks.new.push(slot.take());
        }
        true
    }

    /// Marks the next child, which has been captured since the counts were `before`.
    pub(super) fn mark(
        &mut self,
        marks: &mut Marks,
        key: Option<&Object<'_>>,
        child: &Object<'_>,
        before: (usize, usize),
    ) {
        if !marks.is_on {
            return;
        }
        let size = (self.values.saturating_sub(before.0), self.bytes.saturating_sub(before.1));
        let contents = (size.0 <= MOST_OBJECTS).then(|| self.contents_of(child)).flatten();
        let key = key.map(|key| key.clone().unbind());
        let child = child.clone().unbind();
        marks.new.push(contents.map(|contents| Mark { key, child, contents, size }));
    }

    /// There are none if `child` holds an object that could change in some other way.
    fn contents_of(&mut self, child: &Object<'_>) -> Option<Contents> {
        let mut contents = Vec::new();
        let mut pending = Vec::from_iter((!is_scalar(child)).then(|| child.clone()));
        while let Some(container) = pending.pop() {
            if !is_plain(&container)
                && !matches!(self.class_of(&container).ok()?.reader, Reader::Attributes)
            {
                return None;
            }
            let at = contents.len();
            contents.push((container.clone().unbind(), 0));
            let is_small = all_parts(&container, |part| {
                pending.extend((!is_scalar(&part)).then(|| part.clone()));
                contents.push((part.unbind(), 0));
                contents.len() <= 3 * MOST_OBJECTS
            });
            contents[at].1 = is_small.then_some(contents.len() - at - 1)?;
        }
        Some(contents.into())
    }
}

impl Mark {
    fn is_of(&self, key: Option<&Object<'_>>, child: &Object<'_>) -> bool {
        self.child.is(child) && self.key.as_ref().map(Py::as_ptr) == key.map(Bound::as_ptr)
    }

    fn is_intact(&self, py: Python<'_>) -> bool {
        let mut rest = &*self.contents;
        while let [(container, count), after @ ..] = rest {
            let container = container.bind(py);
            let mut known = after[..*count].iter();
            let is_next = |part: Object<'_>| known.next().is_some_and(|(old, _)| old.is(&part));
            let is_same = match count {
                0 => container.is_empty().unwrap_or(false),
                _ => all_parts(container, is_next) && known.next().is_none(),
            };
            if !is_same {
                return false;
            }
            rest = &after[*count..];
        }
        true
    }
}

fn is_scalar(object: &Object<'_>) -> bool {
    object.is_exact_instance_of::<PyString>()
        || object.is_none()
        || object.is_exact_instance_of::<PyInt>()
        || object.is_exact_instance_of::<PyBool>()
        || object.is_exact_instance_of::<PyFloat>()
}

fn is_plain(object: &Object<'_>) -> bool {
    object.is_exact_instance_of::<PyDict>()
        || object.is_exact_instance_of::<PyList>()
        || object.is_exact_instance_of::<PyTuple>()
}

/// Whether `test` holds for each key and child of a plain container, or for a record's attributes.
fn all_parts<'py>(container: &Object<'py>, mut test: impl FnMut(Object<'py>) -> bool) -> bool {
    if let Ok(dict) = container.cast_exact::<PyDict>() {
        dict.iter().all(|(key, child)| test(key) && test(child))
    } else if let Ok(list) = container.cast_exact::<PyList>() {
        list.iter().all(test)
    } else if let Ok(tuple) = container.cast_exact::<PyTuple>() {
        tuple.iter().all(test)
    } else {
        container.getattr(intern!(container.py(), "__dict__")).is_ok_and(test)
    }
}
