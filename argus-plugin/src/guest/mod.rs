//! The plugin's side of the boundary. Every entry catches panics.

mod signals;
mod values;

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};

use abi_stable::StableAbi;
use argus_core::{Detector, Finding, Linked, Probe, Sink, Timestamp};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::abi::{self, Address, Datum, Host, Reply, Text, message};
use signals::Decoder;
use values::Part;

type Detectors = Vec<Box<dyn Detector>>;

/// A function that makes a detector. `Arguments` only tells the two kinds apart.
pub trait Constructor<Arguments> {
    fn construct(self, options: &str) -> Result<Box<dyn Detector>, String>;
}

impl<D: Detector + 'static, F: FnOnce() -> D> Constructor<()> for F {
    fn construct(self, _options: &str) -> Result<Box<dyn Detector>, String> {
        Ok(Box::new(self()))
    }
}

impl<O: DeserializeOwned, D: Detector + 'static, F: FnOnce(O) -> D> Constructor<(O,)> for F {
    fn construct(self, options: &str) -> Result<Box<dyn Detector>, String> {
        // Going through a tree keeps positions in JSON, which the user never wrote, out of errors.
        let options = serde_json::from_str(options).and_then(serde_json::from_value);
        Ok(Box::new(self(options.map_err(|error| error.to_string())?)))
    }
}

thread_local! {
    static LAST_PANIC: Cell<Option<String>> = const { Cell::new(None) };
}

pub fn entry(name: &'static str, create: extern "C" fn(Text<'_>, Reply) -> Address) -> abi::Entry {
    // A shared library has a standard library of its own, so the host's hook is not touched.
    panic::set_hook(Box::new(|panic| {
        let _ = LAST_PANIC.try_with(|last| last.set(Some(panic.to_string())));
    }));
    let plugin = abi::Plugin {
        name: name.into(),
        create,
        destroy,
        start,
        observe,
        stop,
        extension: abi::no_extension,
    };
    abi::Entry { layout: abi::Plugin::LAYOUT, plugin }
}

struct Replies(Reply);

impl Replies {
    fn send(&self, message: u32, text: &str) {
        // SAFETY: a `Replies` lives only within the call that was given the reply.
        unsafe { (self.0.send)(self.0.receiver, message, text.into()) }
    }

    fn send_json(&self, message: u32, data: &impl Serialize) {
        self.send(message, &serde_json::to_string(data).unwrap_or_default());
    }
}

impl Sink for Replies {
    fn raise(&mut self, finding: Finding) {
        self.send_json(message::RAISE, &finding);
    }

    fn clear(&mut self, finding: &Finding) {
        self.send_json(message::CLEAR, finding);
    }

    fn wake_at(&mut self, time: Timestamp) {
        self.send_json(message::WAKE_AT, &time.micros());
    }
}

fn guarded<T>(reply: Reply, work: impl FnOnce(&mut Replies) -> Option<T>) -> Option<T> {
    let mut replies = Replies(reply);
    panic::catch_unwind(AssertUnwindSafe(|| work(&mut replies))).unwrap_or_else(|payload| {
        // Dropping the payload could panic again.
        std::mem::forget(payload);
        let told = LAST_PANIC.try_with(Cell::take).ok().flatten();
        replies.send(message::PANICKED, told.as_deref().unwrap_or("panicked"));
        None
    })
}

fn give<T>(made: Option<T>) -> Address {
    made.map_or(std::ptr::null_mut(), |made| Box::into_raw(Box::new(made)).cast())
}

pub fn create(options: Text<'_>, reply: Reply, plugin: &Linked) -> Address {
    give(guarded(reply, |replies| {
        let detectors = (plugin.create)(options.as_str())
            .inspect_err(|why| replies.send(message::BAD_OPTIONS, why))
            .ok()?;
        replies.send_json(
            message::RULES,
            &detectors.iter().map(|detector| detector.rules()).collect::<Vec<_>>(),
        );
        replies
            .send_json(message::WANTS, &detectors.iter().map(Detector::wants).collect::<Vec<_>>());
        replies.send(message::VERSION, plugin.version);
        Some(detectors)
    }))
}

unsafe extern "C" fn destroy(detectors: Address, reply: Reply) {
    // SAFETY: the host gives back what `create` returned, once.
    let detectors = unsafe { Box::from_raw(detectors.cast::<Detectors>()) };
    // One at a time, since a second panic during the first would abort.
    for detector in *detectors {
        discard(detector, reply);
    }
}

fn discard<T>(value: T, reply: Reply) {
    guarded(reply, |_| {
        drop(value);
        Some(())
    });
}

struct Started {
    probe: Box<dyn Probe>,
    host: &'static Host,
    decoder: Decoder,
}

unsafe extern "C" fn start(
    detectors: Address,
    position: usize,
    host: &'static Host,
    subject: &Datum,
    reply: Reply,
) -> Address {
    // SAFETY: the host passes what `create` returned, and a subject that outlives this call.
    let (detectors, subject) =
        unsafe { (&*detectors.cast::<Detectors>(), Part::new(host, subject)) };
    give(guarded(reply, |_| {
        let probe = detectors.get(position)?.start(&signals::subject(subject));
        Some(Started { probe, host, decoder: Decoder::default() })
    }))
}

unsafe extern "C" fn observe(probe: Address, now: u64, kind: u32, signal: &Datum, reply: Reply) {
    // SAFETY: the host passes what `start` returned, and uses it from one thread at a time.
    let Started { probe, host, decoder } = unsafe { &mut *probe.cast() };
    // SAFETY: the signal outlives this call.
    let signal = unsafe { Part::new(host, signal) };
    guarded(reply, |replies| {
        decoder.decode(kind, signal, |signal| {
            probe.observe(Timestamp::from_micros(now), signal, replies)
        });
        Some(())
    });
}

unsafe extern "C" fn stop(probe: Address, reply: Reply) {
    // SAFETY: the host gives back what `start` returned, once.
    discard(unsafe { Box::from_raw(probe.cast::<Started>()) }, reply);
}
