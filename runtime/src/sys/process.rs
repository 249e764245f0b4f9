//! Ending, replacing, measuring and limiting this process.

use std::os::unix::process::CommandExt;
use std::process::Command;

/// Runs the exit handlers, without going through `std::process::exit`, which is redirected.
pub fn exit(status: i32) -> ! {
    // SAFETY: ends the process.
    unsafe { libc::exit(status) }
}

/// Runs no exit handler. libFuzzer's would report a crash.
pub fn exit_at_once(status: i32) -> ! {
    // SAFETY: ends the process.
    unsafe { libc::_exit(status) }
}

/// Turns this process into the command. It returns only if that fails.
pub fn replace_with(command: &mut Command) -> std::io::Error {
    command.exec()
}

/// How a copy of this process has ended.
pub enum Ending {
    Answers(bool),
    InvalidAccess,
    Other,
}

/// Does some work in a fork, which has only this thread, and waits for it.
pub fn in_a_copy(limit: std::time::Duration, work: impl FnOnce() -> bool) -> Ending {
    const YES: i32 = 3;
    let no_core = libc::rlimit {
        rlim_cur: 0,
        rlim_max: 0,
    };
    let mut status = 0;
    // SAFETY: the pointers are to live values. If the child meets a lock that another thread held, its alarm ends it.
    unsafe {
        let child = libc::fork();
        if child == 0 {
            libc::setrlimit(libc::RLIMIT_CORE, &no_core);
            for signal in [
                libc::SIGSEGV,
                libc::SIGBUS,
                libc::SIGABRT,
                libc::SIGILL,
                libc::SIGALRM,
                libc::SIGINT,
            ] {
                libc::signal(signal, libc::SIG_DFL);
            }
            super::signals::set_alarm(limit);
            exit_at_once(if work() { YES } else { 0 });
        }
        while child > 0 && libc::waitpid(child, &mut status, 0) < 0 {
            if std::io::Error::last_os_error().kind() != std::io::ErrorKind::Interrupted {
                return Ending::Other;
            }
        }
    }
    if libc::WIFEXITED(status) {
        Ending::Answers(libc::WEXITSTATUS(status) == YES)
    } else if [libc::SIGSEGV, libc::SIGBUS].contains(&libc::WTERMSIG(status)) {
        Ending::InvalidAccess
    } else {
        Ending::Other
    }
}

/// Whether this user has a process with the id.
pub fn exists(id: i32) -> bool {
    // SAFETY: signal 0 only asks.
    unsafe { libc::kill(id, 0) == 0 }
}

/// How often this thread has given up its core by itself.
pub fn waits_so_far() -> u64 {
    #[cfg(target_os = "linux")]
    let whose = libc::RUSAGE_THREAD;
    #[cfg(not(target_os = "linux"))]
    let whose = libc::RUSAGE_SELF;
    // SAFETY: the pointer is to a live `rusage`, for which zeros are valid.
    unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        libc::getrusage(whose, &mut usage);
        usage.ru_nvcsw as u64
    }
}

pub fn cpu_time() -> std::time::Duration {
    let mut time = libc::timespec {
        tv_sec: 0,
        tv_nsec: 0,
    };
    // SAFETY: the pointer is to a live `timespec`.
    unsafe { libc::clock_gettime(libc::CLOCK_PROCESS_CPUTIME_ID, &mut time) };
    std::time::Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}

/// Address space, not resident memory: a large zeroed vector is never touched.
#[cfg(feature = "replay")]
pub fn peak_memory_kb() -> u64 {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let peak = status.lines().find_map(|line| line.strip_prefix("VmPeak:"));
    peak.and_then(|peak| peak.trim_end_matches("kB").trim().parse().ok())
        .unwrap_or(0)
}

#[cfg(feature = "replay")]
pub fn limit_memory(bytes: u64) {
    let mut limit = libc::rlimit {
        rlim_cur: 0,
        rlim_max: 0,
    };
    // SAFETY: the pointers are to a live `rlimit`.
    unsafe {
        libc::getrlimit(libc::RLIMIT_AS, &mut limit);
        limit.rlim_cur = limit.rlim_max.min(bytes);
        libc::setrlimit(libc::RLIMIT_AS, &limit);
    }
}
