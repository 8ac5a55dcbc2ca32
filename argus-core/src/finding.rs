use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{Call, CallKind, Message, Step, Value};

/// How much a finding matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Severity {
    /// Worth knowing, and no alarm: an error that was handled, say.
    Info,
    /// Probably wrong.
    Warning,
    /// Wrong.
    Critical,
    /// A value from a later release. It counts as an alarm.
    #[serde(other)]
    Unknown,
}

/// The kind of failure that a rule looks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Category {
    /// An exception.
    Crash,
    /// Data that breaks what other nodes expect.
    Contract,
    /// A failed tool or service.
    ToolError,
    /// Unusable model output.
    Content,
    /// Work without progress.
    Loop,
    /// Too many tokens or steps.
    Cost,
    /// Too slow, or too fast to be real.
    Latency,
    /// A cluster object that is not doing its job.
    Availability,
    /// A user's own check.
    Custom,
    /// A value from a later release.
    #[serde(other)]
    Unknown,
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl fmt::Display for Category {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// One thing that a detector saw. Start one with [`Rule::finding`](crate::Rule::finding).
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Finding {
    /// The rule that raised it.
    pub kind: String,
    /// The rule's category.
    pub category: Category,
    /// How much it matters.
    pub severity: Severity,
    /// The node, for an agent run.
    pub node: Option<String>,
    /// The index of the step, for an agent run or a stream of vitals.
    pub step: Option<u32>,
    /// The dotted path of the field at fault.
    pub field: Option<String>,
    /// The tool at fault.
    pub tool: Option<String>,
    /// The agent at fault, where that has a name.
    pub agent: Option<String>,
    /// The index of the call at fault.
    pub call: Option<u32>,
    /// What happened, in a sentence.
    pub message: String,
    /// A map of the data behind the message.
    pub evidence: Value,
}

impl Finding {
    /// A note that `plugin` has panicked. It is no alarm, since the subject is not at fault.
    pub fn of_panic(plugin: &str, message: String) -> Self {
        let mut note =
            crate::Rule::new("", Category::Custom, "", "").finding(Severity::Info, message);
        note.kind = format!("{plugin}/panicked");
        note
    }

    /// The evidence key for the index of the later step that relied on the bad value.
    pub const CONSUMER_STEP: &str = "consumer_step";
    /// The evidence key for the declared field that a misspelt one was meant to be.
    pub const MEANT: &str = "meant";
    /// The evidence key for the bad value itself.
    pub const VALUE: &str = "value";
    /// The evidence key for a `file:line` more exact than the node's own.
    pub const LOCATION: &str = "location";
    /// The evidence key for whether a tool was out of order, whatever it was asked.
    pub const IS_OUTAGE: &str = "is_outage";
    /// The evidence key for the index of a step whose model was given a broken history.
    pub const HISTORY_OF: &str = "history_of_step";
    /// The evidence key for the index of the message at fault.
    pub const MESSAGE: &str = "message_index";
    /// The evidence key for the class of the exception behind it.
    pub const EXCEPTION: &str = "exception";

    /// The evidence key for whether it rests on [`Observed`](crate::Observed), which is not stored.
    pub const IS_OBSERVED: &str = "is_observed";

    /// The tool at fault, or else the one that raised inside the step at fault.
    pub fn blamed_tool(&self) -> Option<&str> {
        self.tool.as_deref().or(self.evidence.get_str("tool"))
    }

    /// Places the finding on a step.
    #[must_use]
    pub fn at(mut self, step: &Step) -> Self {
        self.node = Some(step.node.clone());
        self.step = Some(step.index);
        self
    }

    /// Places the finding on a call, and names its tool and agent.
    #[must_use]
    pub fn on_call(mut self, call: &Call) -> Self {
        self.node.clone_from(&call.node);
        self.step = call.step;
        self.tool = (call.kind != CallKind::Model).then(|| call.name.clone());
        self.agent.clone_from(&call.agent);
        self.call = Some(call.index);
        self
    }

    /// Places the finding on the step that added a message.
    #[must_use]
    pub fn on_message(mut self, message: &Message) -> Self {
        // A message from before a pause belongs to no step of this run.
        if message.step.is_some() || self.step.is_none() {
            self.node.clone_from(&message.node);
            self.step = message.step;
            self.agent.clone_from(&message.agent);
        }
        self.with_evidence(Self::MESSAGE, message.index)
    }

    /// Names the field at fault.
    #[must_use]
    pub fn on_field(mut self, field: impl Into<String>) -> Self {
        self.field = Some(field.into());
        self
    }

    /// Sets one entry of the evidence.
    #[must_use]
    pub fn with_evidence(mut self, key: &str, value: impl Into<Value>) -> Self {
        let others = self.evidence.entries().filter(|(name, _)| *name != key);
        self.evidence =
            Value::map(others.map(|(k, v)| (k, v.clone())).chain([(key, value.into())]));
        self
    }

    /// As a plugin's rule raised it: under that rule's full name, and with the plugin's version.
    #[must_use]
    pub fn of_plugin(mut self, rule: &crate::Rule, version: Option<&str>) -> Self {
        self.kind = rule.kind.to_string();
        self.category = rule.category;
        self.message = crate::excerpt(&self.message, 1000);
        version
            .into_iter()
            .fold(self, |finding, version| finding.with_evidence("plugin_version", version))
    }

    /// Says that the stored steps alone would not raise it again.
    #[must_use]
    pub fn observed(self) -> Self {
        self.with_evidence(Self::IS_OBSERVED, true)
    }

    /// Changes the severity.
    #[must_use]
    pub fn with_severity(mut self, severity: Severity) -> Self {
        self.severity = severity;
        self
    }

    /// Whether this counts as an alarm.
    pub fn fires(&self) -> bool {
        self.severity >= Severity::Warning
    }

    /// The state field that [`field`](Self::field) lies in.
    pub fn top_field(&self) -> Option<&str> {
        self.field.as_deref()?.split('.').next()
    }

    /// Whether `other` is the same fault, at whatever step of whatever run.
    pub fn is_alike(&self, other: &Finding) -> bool {
        (&self.kind, &self.node, &self.field) == (&other.kind, &other.node, &other.field)
            && (&self.tool, &self.agent) == (&other.tool, &other.agent)
    }

    /// Whether `other` is this finding, perhaps with another severity or wording.
    pub fn is_same(&self, other: &Finding) -> bool {
        (self.step, self.call) == (other.step, other.call) && self.is_alike(other)
    }
}
