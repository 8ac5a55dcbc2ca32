use std::collections::VecDeque;
use std::sync::Arc;
use std::time::SystemTime;

use argus_vitals::{Fault, Health, Signals, Snapshot};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString, PyTuple};
use pythonize::depythonize;

use super::{ConfigurationError, Object, RawSignals, SignalError, VitalsSnapshot, signals};

/// The base of `AgentVitals`, so that a step runs no Python code.
#[pyclass(subclass, module = "argus._native")]
#[derive(Default)]
pub(crate) struct Monitor {
    rules: argus_vitals::Monitor,
    mission_id: Arc<str>,
    run_id: Arc<str>,
    history: VecDeque<Py<VitalsSnapshot>>,
    history_size: usize,
    has_exporters: bool,
    health: Health,
    /// The index of the next step.
    #[pyo3(get)]
    loop_index: u64,
    /// The step at which each fault was first seen.
    first_seen: Vec<(Fault, u64)>,
}

pub(super) fn rules(thresholds: &Object<'_>) -> PyResult<argus_vitals::Monitor> {
    argus_vitals::Monitor::new(depythonize(thresholds)?)
        .map_err(|error| ConfigurationError::new_err(error.to_string()))
}

impl Monitor {
    fn advance(
        this: &Bound<'_, Self>,
        signals: Signals,
        similarity: Option<f64>,
    ) -> PyResult<Py<VitalsSnapshot>> {
        let py = this.py();
        let mut monitor = this.try_borrow_mut()?;
        let reading = monitor
            .rules
            .step_as_logged(&signals.vitals, similarity)
            .map_err(|error| SignalError::new_err(error.to_string()))?;
        let mut snapshot = Snapshot::new(signals, &reading, monitor.health);
        snapshot.mission_id = Arc::clone(&monitor.mission_id);
        snapshot.run_id = Some(Arc::clone(&monitor.run_id));
        snapshot.loop_index = monitor.loop_index;
        snapshot.timestamp = SystemTime::now().into();
        for fault in reading.alarms.iter().map(|alarm| alarm.fault()) {
            if monitor.first_seen.iter().all(|(seen, _)| *seen != fault) {
                monitor.first_seen.push((fault, snapshot.loop_index));
            }
        }
        monitor.health = reading.health;
        monitor.loop_index += 1;
        let snapshot = Py::new(py, VitalsSnapshot(snapshot))?;
        monitor.history.push_back(snapshot.clone_ref(py));
        if monitor.history.len() > monitor.history_size {
            monitor.history.pop_front();
        }
        let has_exporters = monitor.has_exporters;
        drop(monitor);
        if has_exporters {
            this.call_method1(intern!(py, "_export"), (&snapshot,))?;
        }
        Ok(snapshot)
    }
}

#[pymethods]
impl Monitor {
    #[new]
    #[pyo3(signature = (*_args, **_kwargs))]
    fn new(_args: &Bound<'_, PyTuple>, _kwargs: Option<&Bound<'_, PyDict>>) -> Self {
        Self::default()
    }

    fn _begin(
        &mut self,
        thresholds: &Object<'_>,
        mission_id: &str,
        run_id: &str,
        history_size: usize,
        has_exporters: bool,
    ) -> PyResult<()> {
        let mission_id = mission_id.into();
        let run_id = run_id.into();
        *self = Self {
            rules: rules(thresholds)?,
            mission_id,
            run_id,
            history_size,
            has_exporters,
            ..Self::default()
        };
        Ok(())
    }

    /// Take the running totals after a step, or that call's own counts, and return a `VitalsSnapshot`.
    ///
    /// The keywords are those of `RawSignals`.
    #[pyo3(signature = (*, findings_count, coverage_score, total_tokens, error_count, **more))]
    fn step<'py>(
        this: &Bound<'py, Self>,
        findings_count: &Object<'py>,
        coverage_score: &Object<'py>,
        total_tokens: &Object<'py>,
        error_count: &Object<'py>,
        more: Option<&Bound<'py, PyDict>>,
    ) -> PyResult<Py<VitalsSnapshot>> {
        Self::advance(
            this,
            signals::read([findings_count, coverage_score, total_tokens, error_count], more)?,
            None,
        )
    }

    /// Like `step`, from a `RawSignals`.
    #[pyo3(signature = (signals, *, output_text = None))]
    fn step_from_signals(
        this: &Bound<'_, Self>,
        signals: &RawSignals,
        output_text: Option<&Bound<'_, PyString>>,
    ) -> PyResult<Py<VitalsSnapshot>> {
        let mut signals = signals.0.clone();
        signals.vitals.output_text = output_text
            .map(|text| text.to_string_lossy().into_owned())
            .or(signals.vitals.output_text);
        Self::advance(this, signals, None)
    }

    fn _step_again(
        this: &Bound<'_, Self>,
        snapshot: &VitalsSnapshot,
    ) -> PyResult<Py<VitalsSnapshot>> {
        Self::advance(this, snapshot.0.signals.clone(), snapshot.0.output_similarity)
    }

    /// The latest `history_size` snapshots, oldest first.
    #[getter]
    fn history(&self, py: Python<'_>) -> Vec<Py<VitalsSnapshot>> {
        self.history.iter().map(|snapshot| snapshot.clone_ref(py)).collect()
    }

    /// `healthy`, `warning` or `critical`.
    #[getter]
    fn health_state(&self) -> String {
        self.health.to_string()
    }

    fn _resume(
        &mut self,
        history: Vec<Py<VitalsSnapshot>>,
        loop_index: u64,
        first_seen: &Object<'_>,
        has_exporters: bool,
    ) -> PyResult<()> {
        self.history = history.into();
        self.loop_index = loop_index;
        self.has_exporters = has_exporters;
        self.first_seen = depythonize(first_seen)?;
        Ok(())
    }

    fn _first_seen(&self) -> Vec<(String, u64)> {
        self.first_seen.iter().map(|(fault, step)| (fault.to_string(), *step)).collect()
    }
}
