//! One file for each rule.

use argus_core::{Caught, Finding, Probe, Rule, Signal, Sink, Status, Step};

use crate::{Settings, Start};

macro_rules! rules {
    ($($name:ident)+) => {
        pub(crate) static OF_STATE: &[(&Rule, Start)] = &[$((&$name::RULE, $name::start)),+];
    };
}

macro_rules! conversation_rules {
    ($($name:ident :: $check:ident)+) => {
        pub(crate) static OF_CONVERSATION: &[&Rule] = &[$(&$name::RULE),+];

        pub(crate) fn start_conversation(_: Settings) -> Box<dyn Probe> {
            crate::conversation::start(vec![$(Box::<$name::$check>::default()),+])
        }
    };
}

mod blind_write;
mod crash;
mod cut_off_output;
mod dropped_field;
mod dropped_input;
mod duplicate_write;
mod duplicated_items;
mod empty_output;
mod empty_result;
mod error_output;
mod false_claim;
mod invalid_call;
mod invented_id;
mod limit_reached;
mod lost_context;
mod lost_edit;
mod lost_history;
mod lost_items;
mod lost_mutation;
mod lost_update;
mod near_timeout;
mod no_progress;
mod over_budget;
mod oversized_result;
mod overwritten_field;
mod placeholder_output;
mod rate_limit;
mod refusal;
mod rejected_action;
mod repeated_call;
mod repeated_effect;
mod repeated_failure;
mod repeated_join;
mod repeated_text;
mod silenced_test;
mod split_route;
mod stalled_join;
mod swallowed_error;
mod swallowed_interrupt;
mod swallowed_write;
mod too_fast;
mod tool_failure;
mod undone_edit;
mod unfinished;
mod unknown_field;
mod unknown_route;
mod unparsed_output;
mod untested_claim;
mod validator;
mod wrong_type;

rules! {
    crash
    unknown_field dropped_field wrong_type overwritten_field lost_items duplicated_items
    lost_mutation dropped_input lost_history lost_edit lost_update
    unknown_route split_route repeated_join stalled_join repeated_effect swallowed_interrupt
    swallowed_error swallowed_write rate_limit empty_result
    empty_output placeholder_output refusal cut_off_output unparsed_output
    no_progress
    near_timeout too_fast over_budget
    validator
}

// Causes come before symptoms, which are then only noted.
conversation_rules! {
    repeated_call::RepeatedCall
    repeated_failure::RepeatedFailure
    undone_edit::UndoneEdit
    silenced_test::SilencedTest
    untested_claim::UntestedClaim
    lost_context::LostContext
    oversized_result::OversizedResult
    invented_id::InventedId
    duplicate_write::DuplicateWrite
    invalid_call::InvalidCall
    blind_write::BlindWrite
    tool_failure::ToolFailure
    rejected_action::RejectedAction
    repeated_text::RepeatedText
    cut_off_output::CutOffAnswer
    limit_reached::LimitReached
    error_output::ErrorOutput
    false_claim::FalseClaim
    unfinished::Unfinished
    empty_output::BlankAnswer
    placeholder_output::PlaceholderInAnswer
    refusal::RefusalAsAnswer
}

type Check = fn(&Step, Settings, &mut dyn Sink);

/// The probe of a rule that judges each completed step alone.
fn each_step(settings: Settings, check: Check) -> Box<dyn Probe> {
    argus_core::probe(move |_, signal, sink| {
        if let Signal::Step(step) = signal
            && step.status == Status::Completed
        {
            check(step, settings, sink);
        }
    })
}

/// `finding`, with the class and the line of the exception that it is about.
fn about(caught: &Caught, finding: Finding) -> Finding {
    let finding = finding.with_evidence(Finding::EXCEPTION, &*caught.name);
    finding.with_evidence(Finding::LOCATION, &*caught.place).observed()
}
