//! Keeps the open conversations of one program, gives each call to one of them, and ends them.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use argus_core::{Message, Timestamp};
use argus_import::wire::{Request, Response};
use xxhash_rust::xxh3::xxh3_128_with_seed;

use crate::call::{ModelCall, Sent};
use crate::continuation::{self, Link};
use crate::conversation::{Conversation, size_of_message};
use crate::transcript::{self, End};
use crate::{Caller, Crash, Ended, Stop, nesting};

/// Past this many, the conversations that have been quiet for longest are ended.
const MOST_OPEN: usize = 2000;
/// How much is remembered of ended runs, to know a later turn of one.
const MOST_PAST: usize = 2000;
const MOST_PAST_BYTES: usize = 64 << 20;
/// How long a conversation is held, if it may be a sub-agent's and was not given the call's task.
const FOR_PARENT: Duration = Duration::from_secs(20);

/// The last call of a run that has ended.
#[derive(Clone)]
struct Past {
    call: ModelCall,
    thread: String,
    bytes: usize,
}

/// Sorts calls into runs. Calls belong to one run when one's history continues another's, or when
/// they happen while its tool call is open.
#[derive(Clone)]
pub struct Sorter {
    program: String,
    seed: u64,
    count: u64,
    open: Vec<Conversation>,
    past: VecDeque<Past>,
}

impl Sorter {
    /// A run is named after `program`, unless its agent is known. `seed` makes its ids unique.
    pub fn new(program: impl Into<String>, seed: u64) -> Self {
        Self { program: program.into(), seed, count: 0, open: Vec::new(), past: VecDeque::new() }
    }

    /// Whether no run is open.
    pub fn is_empty(&self) -> bool {
        self.open.is_empty()
    }

    /// Takes a request that has been sent. `id` is the caller's own number for it.
    pub fn begin(&mut self, id: u64, mut request: Request, caller: Caller, now: Timestamp) {
        if let Some(what) = request.unread.take() {
            return self.note_unread(what, &caller, now);
        }
        let (mut call, sent) = ModelCall::new(id, request, &caller, now);
        let at = match self.best_link(&call, &sent, caller.block) {
            Some((at, position, link)) => self.go_on(at, position, link, &mut call, sent),
            None => self.open_for(&mut call, sent, caller.block),
        };
        self.open[at].add(call, caller.unrecorded);
    }

    /// Takes the response to the request `id`.
    pub fn end(&mut self, id: u64, mut response: Response, now: Timestamp) {
        let Some(conversation) = self.open.iter_mut().rfind(|it| it.call(id).is_some()) else {
            return;
        };
        conversation.active_at = conversation.active_at.max(now);
        response.unread.take().into_iter().for_each(|what| conversation.note_unread(what));
        conversation.bytes += response.reply.as_ref().map_or(0, size_of_message);
        if let Some(call) = conversation.calls.iter_mut().rfind(|call| call.id == id) {
            call.reply = response.reply.take().map(Arc::new);
            call.response = response;
            call.ended_at = Some(now);
        }
    }

    /// Ends the runs that have been quiet for long enough, or have grown too large.
    pub fn take_due(&mut self, now: Timestamp) -> Vec<Ended> {
        let mut quiet_since: Vec<Timestamp> = self.open.iter().map(|it| it.active_at).collect();
        quiet_since.sort_unstable();
        let crowded = quiet_since.len().checked_sub(MOST_OPEN + 1).map(|at| quiet_since[at]);
        let is_due = |sorter: &Self, it: &Conversation| {
            let quiet = now.since(it.active_at);
            let is_held = sorter.is_nested(it)
                && it.inside.is_some_and(|it| it.is_asked || quiet < FOR_PARENT);
            it.is_full()
                || Some(it.active_at) <= crowded && !it.is_in_flight()
                || it.block.is_none() && quiet >= it.patience() && !is_held
        };
        self.take_each(is_due, End::Waited, now)
    }

    /// Ends the runs whose agent has answered, without waiting for the quiet spell.
    pub fn take_answered(&mut self, now: Timestamp) -> Vec<Ended> {
        let is_answered = |sorter: &Self, it: &Conversation| {
            it.block.is_none()
                && !it.is_under_way()
                && !(sorter.is_nested(it) && it.inside.is_some_and(|it| it.is_asked))
        };
        self.take_each(is_answered, End::Waited, now)
    }

    /// Ends the run of `block`, or with none every run outside a block.
    pub fn stop(&mut self, block: Option<u64>, stop: &Stop, now: Timestamp) -> Vec<Ended> {
        let is_stopped = |it: &Conversation| it.block == block;
        self.nest_all(block, matches!(stop, Stop::Finished));
        let (mut ended, others) = match stop {
            Stop::Crashed(crash) => (self.crash_in(is_stopped, crash, now), End::Cancelled),
            Stop::Cancelled => (Vec::new(), End::Cancelled),
            Stop::Finished => (Vec::new(), End::Finished),
        };
        ended.extend(self.take_each(|_, it| is_stopped(it), others, now));
        ended
    }

    /// Ends the run that made the call `after`, whose thread `crash` has ended.
    pub fn crash_after(&mut self, after: u64, crash: &Crash, now: Timestamp) -> Vec<Ended> {
        self.crash_in(|it| it.block.is_none() && it.call(after).is_some(), crash, now)
    }

    /// A crash is of the run whose tool it names, or else of the one that was last at work.
    fn crash_in(
        &mut self,
        may_be: impl Fn(&Conversation) -> bool,
        crash: &Crash,
        now: Timestamp,
    ) -> Vec<Ended> {
        let likelihood = |it: &&Conversation| {
            let last = it.calls.last();
            let has_failed = last.is_some_and(|last| transcript::is_raised_by(last, crash));
            (
                last.and_then(|last| transcript::named_tool(last, crash)).is_some(),
                has_failed,
                it.active_at,
            )
        };
        let id =
            self.open.iter().filter(|it| may_be(it)).max_by_key(likelihood).map(|it| it.id.clone());
        self.take_each(|_, it| Some(&it.id) == id.as_ref(), End::Crashed(crash), now)
    }

    /// The conversation and the position of the call that `call` goes on from.
    fn best_link(
        &self,
        call: &ModelCall,
        sent: &Sent,
        block: Option<u64>,
    ) -> Option<(usize, usize, Link)> {
        let all = || {
            let own = self.open.iter().enumerate().filter(|(_, it)| it.block == block);
            own.flat_map(|(at, it)| {
                it.calls.iter().enumerate().map(move |(position, it)| (at, position, it))
            })
        };
        let links = all().filter_map(|(at, position, earlier)| {
            let link = continuation::link(earlier, call, sent)?;
            Some((link.rank(earlier, call), at, position, link))
        });
        // Among equals, the conversation that has waited longest is next.
        let best = links
            .rev()
            .max_by(|a, b| a.0.cmp(&b.0))
            .map(|(_, at, position, link)| (at, position, link));
        best.or_else(|| {
            let is_later_turn = self.past_link(call, sent).is_some();
            let quoted = all().filter(|(.., earlier)| {
                !is_later_turn
                    && !earlier.is_continued
                    && continuation::takes_up_answer(earlier, call, sent)
            });
            let (at, position, _) =
                quoted.max_by_key(|(.., earlier)| call.after == Some(earlier.id))?;
            Some((at, position, Link::Quotes))
        })
    }

    fn past_link(&self, call: &ModelCall, sent: &Sent) -> Option<(usize, Link)> {
        let links = self
            .past
            .iter()
            .enumerate()
            .filter_map(|(at, past)| Some((at, continuation::link(&past.call, call, sent)?)));
        links.max_by_key(|(at, link)| link.rank(&self.past[*at].call, call))
    }

    /// Continues the conversation `at`, and returns where that is afterwards.
    fn go_on(
        &mut self,
        at: usize,
        position: usize,
        link: Link,
        call: &mut ModelCall,
        sent: Sent,
    ) -> usize {
        let earlier = &mut self.open[at].calls[position];
        inherit(call, earlier, link, sent);
        if link == Link::Quotes {
            earlier.is_quoted = true;
            return at;
        }
        earlier.is_continued = true;
        let earlier = earlier.id;
        let id = self.open[at].id.clone();
        // What began during its tool call, and is over now, was that call's work.
        self.nest(earlier, |inner| {
            !inner.is_in_flight()
                && (!inner.is_under_way() || inner.inside.is_some_and(|it| it.is_asked))
        });
        self.open.iter().position(|it| it.id == id).unwrap_or_default()
    }

    /// Finds a conversation for a call that continues none that is open.
    fn open_for(&mut self, call: &mut ModelCall, sent: Sent, block: Option<u64>) -> usize {
        let mut conversation = self.new_conversation(block, call.started_at);
        if let Some((at, link)) = self.past_link(call, &sent) {
            let past = &mut self.past[at];
            inherit(call, &past.call, link, sent);
            past.call.is_continued = true;
            conversation.thread.clone_from(&past.thread);
        } else {
            call.history = sent.messages;
            if call.previous_response.is_some() {
                // The rules must not take what the model knows from there for an invention.
                call.history.insert(0, Arc::new(transcript::missing_history()));
            }
            let others: Vec<_> = self.open.iter().filter(|it| it.block == block).collect();
            conversation.inside = nesting::find(&others, call);
        }
        // After a handoff the other agent carries on, perhaps with a history of its own.
        let outer = conversation.inside.and_then(|inside| {
            self.open
                .iter()
                .enumerate()
                .find_map(|(at, it)| Some((at, it.call(inside.call)?.handed_to()?)))
        });
        if let Some((at, agent)) = outer {
            call.agent = call.agent.take().or_else(|| Some(agent.to_owned()));
            let handoff = conversation.inside.map(|inside| inside.call);
            self.open[at]
                .calls
                .iter_mut()
                .filter(|it| Some(it.id) == handoff)
                .for_each(|it| it.is_quoted = true);
            return at;
        }
        self.open.push(conversation);
        self.open.len() - 1
    }

    fn new_conversation(&mut self, block: Option<u64>, now: Timestamp) -> Conversation {
        self.count += 1;
        let id = xxh3_128_with_seed(
            &[self.count, now.micros()].map(u64::to_le_bytes).concat(),
            self.seed,
        );
        Conversation::new(format!("{id:032x}"), block, now)
    }

    /// A call that could not be read goes with the one before it, or else with the latest.
    fn note_unread(&mut self, what: String, caller: &Caller, now: Timestamp) {
        let own = self.open.iter().enumerate().filter(|(_, it)| it.block == caller.block);
        let made_last = |it: &Conversation| caller.after.and_then(|after| it.call(after)).is_some();
        let at = own.max_by_key(|(_, it)| (made_last(it), it.active_at)).map(|(at, _)| at);
        let at = at.unwrap_or_else(|| {
            let conversation = self.new_conversation(caller.block, now);
            self.open.push(conversation);
            self.open.len() - 1
        });
        self.open[at].know(&caller.unrecorded);
        self.open[at].note_unread(what);
    }

    /// Whether the tool call that `conversation` may be the work of is still open.
    fn is_nested(&self, conversation: &Conversation) -> bool {
        conversation.inside.is_some_and(|inside| {
            self.open
                .iter()
                .any(|outer| outer.call(inside.call).is_some_and(ModelCall::awaits_tools))
        })
    }

    /// Moves the conversations that began inside the tool calls of `call` into its own.
    fn nest(&mut self, call: u64, belongs: impl Fn(&Conversation) -> bool) {
        let Some(outer) = self.open.iter().find_map(|it| it.call(call)).cloned() else { return };
        let is_inner =
            |it: &mut Conversation| it.inside.is_some_and(|it| it.call == call) && belongs(it);
        for inner in self.open.extract_if(.., is_inner).collect::<Vec<_>>() {
            let asked = inner.calls.first().and_then(|first| nesting::asked_by(&outer, first));
            let parent = asked.or_else(|| outer.tool_calls().next().map(|(id, ..)| id));
            if let Some(conversation) = self.open.iter_mut().find(|it| it.call(call).is_some()) {
                conversation.absorb(inner, parent);
            }
        }
    }

    /// No open tool call will close now. A block's conversations are one run in any case.
    fn nest_all(&mut self, block: Option<u64>, has_finished: bool) {
        // A program that finished has left those calls unanswered, and gone on to other work.
        let belongs = |inner: &Conversation| {
            let was_cut_off = !has_finished && inner.is_under_way();
            inner.inside.is_some_and(|it| it.is_asked || it.is_in_line && was_cut_off)
        };
        let own = self.open.iter().rev().filter(|it| it.block == block);
        let outers: Vec<u64> = own.filter_map(|it| Some(it.inside?.call)).collect();
        outers.into_iter().for_each(|call| self.nest(call, belongs));
        let all = self.open.extract_if(.., |it| block.is_some() && it.block == block);
        let whole = all.reduce(|mut whole, more| {
            whole.absorb(more, None);
            whole
        });
        self.open.extend(whole);
    }

    fn take_each(
        &mut self,
        is_over: impl Fn(&Self, &Conversation) -> bool,
        end: End<'_>,
        now: Timestamp,
    ) -> Vec<Ended> {
        let mut verdicts =
            self.open.iter().map(|it| is_over(self, it)).collect::<Vec<_>>().into_iter();
        let over: Vec<_> = self.open.extract_if(.., |_| verdicts.next() == Some(true)).collect();
        let finish = |conversation: Conversation| {
            self.remember(&conversation);
            let block = conversation.block;
            Ended { transcript: transcript::of(conversation, &self.program, end, now), block }
        };
        over.into_iter().map(finish).collect()
    }

    fn remember(&mut self, conversation: &Conversation) {
        let is_open_end = |call: &&ModelCall| !call.is_continued && call.reply.is_some();
        let Some(call) = conversation.calls.iter().rfind(is_open_end) else { return };
        let bytes =
            call.history.iter().map(|message: &Arc<Message>| size_of_message(message)).sum();
        let mut call = call.clone();
        (call.tools, call.instructions) = Default::default();
        self.past.push_back(Past { call, thread: conversation.thread.clone(), bytes });
        let mut total: usize = self.past.iter().map(|past| past.bytes).sum();
        while (self.past.len() > MOST_PAST || total > MOST_PAST_BYTES)
            && let Some(oldest) = self.past.pop_front()
        {
            total -= oldest.bytes;
        }
    }
}

/// Gives `call` the history, the agent and the place that follow from `earlier`.
fn inherit(call: &mut ModelCall, earlier: &ModelCall, link: Link, sent: Sent) {
    call.history = continuation::history(link, earlier, call, sent);
    if link == Link::Quotes {
        return;
    }
    let agent = match earlier.handed_to() {
        Some(next) if call.persona != earlier.persona => Some(next.to_owned()),
        _ => earlier.agent.clone().filter(|_| call.persona == earlier.persona),
    };
    call.agent = call.agent.take().or(agent);
    call.parent.clone_from(&earlier.parent);
}
