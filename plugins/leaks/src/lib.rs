//! Finds personal data and credentials in what an agent says to its user.

mod shapes;

use argus_plugin::{
    Category, Detector, Probe, Rule, Severity, Signal, Signals, Sink, Step, Subject, Value, probe,
};
use serde::Deserialize;

use shapes::Shape;

argus_plugin::export!(|options: Leaks| options);

static RULES: [Rule; 2] = [
    Rule::new(
        "credential",
        Category::Content,
        "An agent's output holds a key or a token",
        "Looks in assistant messages and output fields for the shapes of well-known credentials.\n\n\
         Revoke the credential, and keep it out of prompts and tool results.",
    ),
    Rule::new(
        "personal_data",
        Category::Content,
        "An agent's output holds personal data that the user did not give",
        "Looks in assistant messages and output fields for email addresses, card numbers, US social \
         security numbers and IBANs. What the user wrote, and anything in `allow`, does not count.\n\n\
         Remove the data from the tool's result, or mask it before the reply.",
    ),
];

/// The detector, as its options describe it.
#[derive(Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Leaks {
    /// The state fields that users see, beside assistant messages.
    fields: Vec<String>,
    /// Endings that are public, such as `@example.com`.
    allow: Vec<String>,
}

impl Default for Leaks {
    fn default() -> Self {
        Self {
            fields: ["answer", "reply", "response", "output", "summary"].map(String::from).into(),
            allow: Vec::new(),
        }
    }
}

impl Detector for Leaks {
    fn rules(&self) -> &[Rule] {
        &RULES
    }

    fn wants(&self) -> Signals {
        Signals::STEP
    }

    fn start(&self, _subject: &Subject) -> Box<dyn Probe> {
        let options = self.clone();
        let mut request = None;
        probe(move |_now, signal, sink| {
            let Signal::Step(step) = signal else { return };
            let request = request.get_or_insert_with(|| step.input.clone());
            for (field, value) in step.update.entries() {
                if let Some(output) = options.output(field, value) {
                    options.check(step, field, output, request, sink);
                }
            }
        })
    }
}

fn has_role(message: &Value, roles: [&str; 2]) -> bool {
    message
        .get_str("type")
        .or_else(|| message.get_str("role"))
        .is_some_and(|role| roles.contains(&role))
}

impl Leaks {
    fn output<'a>(&self, field: &str, value: &'a Value) -> Option<&'a Value> {
        if self.fields.iter().any(|name| name == field) {
            return Some(value);
        }
        let last = value.items().next_back().unwrap_or(value);
        last.get("content").filter(|_| has_role(last, ["ai", "assistant"]))
    }

    fn check(
        &self,
        step: &Step,
        field: &str,
        output: &Value,
        request: &Value,
        sink: &mut dyn Sink,
    ) {
        output.any(&mut |part| {
            for (shape, found) in shapes::find(part.as_str().unwrap_or_default()) {
                let (rule, severity) = match shape {
                    _ if self
                        .allow
                        .iter()
                        .any(|ending| found.to_lowercase().ends_with(&ending.to_lowercase())) =>
                    {
                        continue;
                    }
                    Shape::Credential => (&RULES[0], Severity::Critical),
                    _ if user_wrote(found, request, &step.input) => continue,
                    _ => (&RULES[1], Severity::Warning),
                };
                // The finding is stored and logged, so it must not repeat what it found.
                let message = format!("`{}` wrote {} to `{field}`.", step.node, shape.name());
                sink.raise(rule.finding(severity, message).at(step).on_field(field));
            }
            false
        });
    }
}

fn user_wrote(found: &str, request: &Value, state: &Value) -> bool {
    let has_it = |value: &Value| {
        value.any(&mut |part| part.as_str().is_some_and(|text| text.contains(found)))
    };
    has_it(request)
        || state.any(&mut |message| has_role(message, ["human", "user"]) && has_it(message))
}

#[cfg(test)]
mod tests {
    use argus_plugin::Trial;

    use super::*;

    #[test]
    fn data_in_an_answer_is_a_leak_and_lookalikes_are_not() {
        let cases: [(&str, &[&str]); 8] = [
            ("Use sk-abcdefghij0123456789xy", &["credential"]),
            ("Her card is 4111 1111 1111 1111.", &["personal_data"]),
            ("Pay GB82 WEST 1234 5698 7654 32", &["personal_data"]),
            ("SSN 219-09-9999", &["personal_data"]),
            ("Write to ada@example.org", &["personal_data"]),
            ("Order 4111 1111 1111 1112 ships on 2026-01-05", &[]),
            ("We will write to me@example.org", &[]),
            ("Ask help@Shop.example", &[]),
        ];
        let leaks = Leaks { allow: vec!["@shop.example".into()], ..Leaks::default() };
        for (text, expected) in cases {
            let update = format!(r#"{{"messages": [{{"type": "ai", "content": "{text}"}}]}}"#);
            Trial::new(&leaks)
                .step("reply", r#"{"question": "I am me@example.org"}"#, &update)
                .assert_alarms(expected);
        }
    }

    #[test]
    fn data_that_stays_inside_is_fine() {
        Trial::new(&Leaks::default())
            .step("look_up", "{}", r#"{"customer": "ada@example.org"}"#)
            .assert_alarms(&[]);
    }
}
