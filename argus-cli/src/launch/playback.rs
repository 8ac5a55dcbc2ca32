//! Answers a relayed program in its model's place.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, OnceLock, PoisonError};

use argus_import::wire::Body;
use argus_replay::{Answer, Reply, Script};

pub(crate) struct Playback {
    script: Mutex<Script>,
    /// Whether what was not recorded is passed on.
    pub(super) asks_model: bool,
    ended_early: OnceLock<String>,
    has_other_instructions: AtomicBool,
}

pub(super) enum Outcome {
    Reply(Reply),
    PassOn,
    /// It is no call to a model, but the model's server is not to be reached.
    Refuse,
    End,
}

impl Playback {
    pub(crate) fn new(mut script: Script, asks_model: bool) -> Self {
        if asks_model {
            script.insist_on_instructions();
        }
        let (ended_early, has_other_instructions) = Default::default();
        Self { script: Mutex::new(script), asks_model, ended_early, has_other_instructions }
    }

    /// What the model had no recorded reply to.
    pub(crate) fn ended_early(&self) -> Option<String> {
        self.ended_early.get().cloned()
    }

    pub(crate) fn has_other_instructions(&self) -> bool {
        self.has_other_instructions.load(Ordering::Relaxed)
    }

    pub(super) fn answer(&self, path: &str, body: Body<'_>) -> Outcome {
        let mut script = self.script.lock().unwrap_or_else(PoisonError::into_inner);
        match script.answer(path, body) {
            Some(Answer::Played(played)) => {
                self.has_other_instructions
                    .fetch_or(played.has_other_instructions, Ordering::Relaxed);
                Outcome::Reply(played.reply)
            }
            _ if self.asks_model => Outcome::PassOn,
            Some(Answer::Unrecorded(why)) => {
                self.ended_early.get_or_init(|| why);
                Outcome::End
            }
            None => Outcome::Refuse,
        }
    }
}
