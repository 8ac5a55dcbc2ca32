//! Runs the program so that signals reach it as they would without Argus.
//!
//! It shares this process's terminal and process group, so what is sent to the group, such as
//! Ctrl-C, reaches it directly. What is sent to this process alone is passed on.

use std::io;
use std::process::{Command, ExitStatus};
use std::sync::mpsc::Sender;

use super::Report;

/// Starts `command`, and reports when it has exited. Returns its process id.
pub(super) fn start(mut command: Command, reporter: Sender<Report>) -> io::Result<u32> {
    // First, so that it inherits whichever signals are being ignored.
    let mut child = command.spawn()?;
    let id = child.id();
    let forwarding = signals::forward_to(child.id())?;
    std::thread::spawn(move || {
        let status = child.wait();
        drop(forwarding);
        let _ = reporter.send(Report::Exited(status));
    });
    Ok(id)
}

pub(super) fn kill(child: u32) {
    signals::kill(child);
}

/// If a signal that stops a program ended it, ends this process with the same.
pub(crate) fn end_alike(status: ExitStatus) {
    signals::raise_again(status);
}

#[cfg(not(unix))]
mod signals {
    pub(super) fn forward_to(_child: u32) -> std::io::Result<Box<()>> {
        Ok(Box::default())
    }

    pub(super) fn kill(child: u32) {
        let mut taskkill = std::process::Command::new("taskkill");
        let _ = taskkill.args(["/F", "/T", "/PID", &child.to_string()]).output();
    }

    pub(super) fn raise_again(_: std::process::ExitStatus) {}
}

#[cfg(unix)]
mod signals {
    use std::os::unix::process::ExitStatusExt;
    use std::process::{Child, Command, ExitStatus, Stdio};
    use std::thread::JoinHandle;
    use std::time::Duration;

    use rustix::process::{Pid, Signal, getpgid, getpgrp, kill_process};
    use signal_hook::consts::{
        SIGHUP, SIGINT, SIGKILL, SIGPIPE, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2,
    };
    use signal_hook::iterator::{Handle, Signals};

    const FORWARDED: [i32; 6] = [SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2];

    /// A process cannot tell whether a signal was sent to it or to its group. This shell is in the
    /// group, and exits at any such signal. It also kills the program if Argus is killed, which
    /// closes its input.
    struct Witness(Option<Child>);

    impl Witness {
        fn start(child: u32) -> Self {
            let script = "trap exit INT TERM HUP QUIT USR1 USR2; read -r _; :; kill -KILL $0";
            let mut shell = Command::new("/bin/sh");
            shell.args(["-c", script, &child.to_string()]).env_clear();
            Self(
                shell
                    .stdin(Stdio::piped())
                    .stdout(Stdio::null())
                    .stderr(Stdio::null())
                    .spawn()
                    .ok(),
            )
        }

        fn was_signalled(&mut self) -> bool {
            self.0.as_mut().is_some_and(|shell| {
                (0..25).any(|_| {
                    std::thread::sleep(Duration::from_millis(2));
                    matches!(shell.try_wait(), Ok(Some(_)))
                })
            })
        }
    }

    impl Drop for Witness {
        fn drop(&mut self) {
            for shell in self.0.iter_mut() {
                let _ = shell.kill().and_then(|()| shell.wait());
            }
        }
    }

    /// Signals are passed on until this is dropped.
    pub(super) struct Forwarding(Handle, Option<JoinHandle<()>>);

    impl Drop for Forwarding {
        fn drop(&mut self) {
            self.0.close();
            let _ = self.1.take().map(JoinHandle::join);
        }
    }

    pub(super) fn forward_to(child: u32) -> std::io::Result<Forwarding> {
        let mut signals = Signals::new(FORWARDED)?;
        let handle = signals.handle();
        let mut witness = Witness::start(child);
        let pid = Pid::from_raw(child.cast_signed());
        let thread = std::thread::spawn(move || {
            for number in signals.forever() {
                let was_for_group = witness.was_signalled();
                if was_for_group {
                    witness = Witness::start(child);
                }
                let has_left_group = getpgid(pid).is_ok_and(|group| group != getpgrp());
                if (!was_for_group || has_left_group)
                    && let Some((pid, signal)) = pid.zip(Signal::from_named_raw(number))
                {
                    let _ = kill_process(pid, signal);
                }
            }
        });
        Ok(Forwarding(handle, Some(thread)))
    }

    /// What it has started goes first, or that would take the failed request for a fault.
    pub(super) fn kill(child: u32) {
        let listed = std::fs::read_to_string(format!("/proc/{child}/task/{child}/children"));
        let Some(pid) = Pid::from_raw(child.cast_signed()) else { return };
        let _ = kill_process(pid, Signal::STOP);
        listed.unwrap_or_default().split_whitespace().flat_map(str::parse).for_each(kill);
        let _ = kill_process(pid, Signal::KILL);
    }

    pub(super) fn raise_again(status: ExitStatus) {
        let is_a_stop =
            |number: &i32| FORWARDED.contains(number) || [SIGKILL, SIGPIPE].contains(number);
        if let Some(number) = status.signal().filter(is_a_stop) {
            let _ = signal_hook::low_level::emulate_default_handler(number);
        }
    }
}
