//! The healthy run on which `argus bench` measures detectors, for a benchmark of your own:
//!
//! ```
//! # let detectors: Vec<Box<dyn argus_plugin::Detector>> = Vec::new();
//! let run = argus_plugin::workload::run(1000, 60);
//! let findings = argus_plugin::detect(&detectors, &run); // Time this.
//! assert!(findings.is_empty());
//! ```

use std::sync::Arc;

use argus_core::{
    Call, CallKind, Code, Contract, Field, Graph, Message, Node, Part, Role, Run, Schema, Status,
    Step, Usage, Value,
};

const NODES: [&str; 4] = ["plan", "search", "draft", "review"];
const FIELDS: [&str; 4] = ["topic", "notes", "answer", "position"];

/// English-like text that no other `seed` gives.
fn prose(seed: usize, bytes: usize) -> String {
    let words = "the a of to and in order parcel customer refund was is sent arrived, on Monday. We our policy (see [1]) covers within days: 30".split(' ');
    let words: Vec<&str> = words.collect();
    let mut text = format!("Note {seed}:");
    let mut state = seed as u64;
    while text.len() < bytes {
        state =
            state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        text.extend([" ", words[(state >> 33) as usize % words.len()]]);
    }
    text + " today."
}

fn graph() -> Arc<Graph> {
    let mut schema = Schema::default();
    for name in FIELDS {
        let mut field = Field::default();
        field.name = name.into();
        schema.fields.push(field);
    }
    let node = |name: &str| {
        let mut node = Node::default();
        let mut code = Code::default();
        code.uses = FIELDS.map(|field| (field.into(), Default::default())).into();
        node.name = name.into();
        node.code = Arc::new(code);
        node
    };
    Arc::new(Graph::new(Arc::new(schema), NODES.map(node).into()))
}

/// A cycle of four nodes, each of which writes `bytes` of new text to the state. In each cycle a
/// model is called, and then the tool that it asks for.
pub fn run(steps: usize, bytes: usize) -> Run {
    let graph = graph();
    let mut run = Run::default();
    run.summary.graph = "workload".into();
    run.summary.status = Status::Completed;
    add_message(&mut run, None, Role::User, vec![Part::text("Read the notes, page by page.")]);
    let mut state = FIELDS.map(|field| (field, Value::from(field)));
    for index in 0..steps {
        let node = NODES[index % NODES.len()];
        let text = Value::from(prose(index, bytes));
        let input = Value::map(state.clone());
        let written = 1 + index % 2;
        state[written].1 = text.clone();
        state[3].1 = (index as u64).into();
        let mut step =
            Step::new(node, input, Value::map([state[written].clone(), state[3].clone()]));
        step.index = index as u32;
        step.round = step.index;
        step.contract = Contract::new(&graph, node);
        let call = call_of(&step, text, index + 1 < steps, &mut run);
        step.calls.extend(call);
        run.steps.push(step);
    }
    run
}

fn call_of(step: &Step, text: Value, has_next: bool, run: &mut Run) -> Option<Call> {
    let cycle = step.index / NODES.len() as u32;
    let id = format!("call_{cycle}");
    let arguments = Value::map([("page", cycle.into())]);
    let last = run.messages.len() as u32 - 1;
    let mut call = Call::new(CallKind::Tool, "look_up");
    call.reply = Some(match &*step.node {
        "plan" if has_next => {
            call = Call::new(CallKind::Model, "small");
            call.usage = Usage::new(500, 50);
            call.given.push(0..last + 1);
            call.requested_tools.push("look_up".to_owned());
            add_message(
                run,
                Some(step),
                Role::Assistant,
                vec![Part::tool_call(&id, "look_up", arguments)],
            )
        }
        "search" => {
            let result = Part::tool_result(&id, "look_up", text.clone(), false);
            call.id = Some(id);
            call.arguments = arguments;
            call.result = text;
            call.asked_by = Some(last);
            add_message(run, Some(step), Role::Tool, vec![result])
        }
        _ => return None,
    });
    call.index = last;
    call.step = Some(step.index);
    call.node = Some(step.node.clone());
    Some(call)
}

fn add_message(run: &mut Run, step: Option<&Step>, role: Role, parts: Vec<Part>) -> u32 {
    let index = run.messages.len() as u32;
    let mut message = Message::new(role, parts);
    message.index = index;
    message.follows = index.checked_sub(1);
    message.step = step.map(|step| step.index);
    message.node = step.map(|step| step.node.clone());
    run.messages.push(message);
    index
}
