//! One link in the path of blame.

use argus_core::{Call, Category, Finding, Link, Run, Step, Value};

use crate::flow;

/// One step's part in the failure.
pub(crate) struct Blame<'a> {
    pub(crate) step: Option<&'a Step>,
    pub(crate) field: Option<String>,
    pub(crate) message: String,
    pub(crate) finding: Option<&'a Finding>,
}

impl<'a> Blame<'a> {
    /// Blame that no detector raised: the value was harmless until the crash.
    pub(crate) fn new(step: &'a Step, field: &str, message: String) -> Self {
        Self { step: Some(step), field: Some(field.to_owned()), message, finding: None }
    }

    pub(crate) fn on_step(step: &'a Step, message: String) -> Self {
        Self { step: Some(step), field: None, message, finding: None }
    }

    pub(crate) fn of(run: &'a Run, finding: &'a Finding) -> Self {
        let field = finding.field.clone();
        let message = finding.message.clone();
        Self { step: flow::step_of(run, finding), field, message, finding: Some(finding) }
    }

    pub(crate) fn wrote(step: &'a Step, field: &str) -> Self {
        let value = flow::written(step, field).map(Value::brief).unwrap_or_default();
        Self::new(step, field, format!("`{}` wrote {value} to `{field}`.", step.node))
    }

    /// The bad value, if the blame is for one.
    pub(crate) fn value(&self) -> Option<&'a Value> {
        let stated = self.finding.and_then(|finding| finding.evidence.get(Finding::VALUE));
        stated.or_else(|| flow::written(self.step?, self.field.as_deref()?))
    }

    pub(crate) fn call(&self, run: &'a Run) -> Option<&'a Call> {
        match self.finding? {
            crash if crash.category == Category::Crash => flow::crashed_tool(self.step?),
            finding => flow::call_of(run, finding),
        }
    }

    /// A run that was halted before a step has no record of it, but the finding names its node.
    pub(crate) fn node(&self) -> Option<String> {
        self.step.map(|step| step.node.clone()).or_else(|| self.finding?.node.clone())
    }

    pub(crate) fn link(&self) -> Link {
        let mut link = Link::default();
        link.node = self.node();
        link.step = self.step.map(|step| step.index);
        link.field.clone_from(&self.field);
        link.message.clone_from(&self.message);
        link
    }
}
