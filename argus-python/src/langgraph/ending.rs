//! Takes the end of a run, with its output or its error.

use pyo3::prelude::*;
use pyo3::types::PyDict;

use super::frame::{self, Frame, Role};
use super::step::{START, Step, is_send, targets};
use super::{Object, some};
use crate::recording::Outcome;

pub(super) fn take<'py>(
    handler: &Object<'py>,
    run_id: &Object<'py>,
    output: &Object<'py>,
    error: Option<&Object<'py>>,
) -> PyResult<()> {
    let py = handler.py();
    let Some(found) = frame::find(run_id)? else { return Ok(()) };
    let frame = found.get();
    let Some(root) = frame.root.as_ref().map(|root| root.bind(py)) else { return Ok(()) };
    if !attribute!(root, "handler").is(handler) {
        return Ok(());
    }
    let step = frame.step.as_ref().map(Py::get);
    // An entrypoint's tasks go on without it, until the run ends.
    if !(matches!(frame.role, Role::Step) && step.is_some_and(Step::is_entrypoint)) {
        frame::live(py)?.del_item(run_id)?;
        frame::open_runs(root)?.discard(run_id)?;
    }
    let of_guests = attribute!(root, "guest_validators");
    let guests = of_guests.is_truthy()?.then(|| of_guests.call_method1("pop", (run_id, py.None())));
    let guests = guests.transpose()?.and_then(some);
    match (&frame.role, step) {
        (Role::Root, _) => {
            handler.call_method1("_end_root", (root, run_id, output, error)).map(drop)
        }
        (Role::Call, _) => handler.call_method1("_end_call", (&found, output, error)).map(drop),
        (Role::Step, Some(step)) => {
            let is_plain =
                error.is_none() && guests.is_none() && is_plain(handler, frame, step, output)?;
            let outcome = if is_plain {
                Outcome::of_update(output.clone())
            } else {
                handler.call_method1("_outcome", (&found, output, error, guests))?.extract()?
            };
            step.end(&attribute!(root, "invocation"), outcome)
        }
        (Role::Router { name, input, before }, Some(step)) if error.is_none() => {
            let Some(node) = &step.node else { return Ok(()) };
            let path_map = attribute!(node.bind(py), "path_maps").get_item(name)?;
            step.route(output, some(path_map).as_ref())?;
            // What it sends on is not lost.
            for target in targets(output)? {
                if is_send(&target)? {
                    return Ok(());
                }
            }
            step.note_router(input.bind(py), before.bind(py))
        }
        _ => Ok(()),
    }
}

/// Whether there is no more to say of the step than that it returned `output`.
fn is_plain(
    handler: &Object<'_>,
    frame: &Frame,
    step: &Step,
    output: &Object<'_>,
) -> PyResult<bool> {
    Ok(output.is_exact_instance_of::<PyDict>()
        && step.start.name != START
        && frame.catches.get().is_none()
        && step.swallowed.bind(handler.py()).is_empty()
        && !attribute!(handler, "_validators").is_truthy()?)
}
