//! The libc functions that std uses for effects, redefined. Inside a harness each one notes and
//! refuses what confinement denies; otherwise it calls the real one.

use super::real;
use crate::checks::iteration::note_effect;
use crate::confine::{self, attempts};
use crate::judge;
use libc::{AT_FDCWD, c_char, c_int, c_void, mode_t};
use std::ffi::{CStr, OsStr};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering::Relaxed;

type CPath = *const c_char;
type Opaque = *mut c_void;

macro_rules! guard {
    ($(fn $name:ident($($argument:ident: $type:ty),*) $(fails with $failure:expr,)? denied if $attempt:expr;)*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name($($argument: $type),*) -> c_int {
            // SAFETY: the signature is that of the libc function, and so is the caller's contract.
            unsafe {
                if let Some(attempt) = judge::running().then(|| $attempt).flatten() {
                    attempts::note(attempt);
                    *libc::__errno_location() = libc::EACCES;
                    return [$($failure,)? -1][0];
                }
                real!($name: unsafe extern "C" fn($($type),*) -> c_int)($($argument),*)
            }
        }
    )*};
}

guard! {
    fn open(path: CPath, flags: c_int, mode: mode_t) denied if opening(AT_FDCWD, path, flags);
    fn open64(path: CPath, flags: c_int, mode: mode_t) denied if opening(AT_FDCWD, path, flags);
    fn openat(dir: c_int, path: CPath, flags: c_int, mode: mode_t) denied if opening(dir, path, flags);
    fn openat64(dir: c_int, path: CPath, flags: c_int, mode: mode_t) denied if opening(dir, path, flags);
    fn chmod(path: CPath, mode: mode_t) denied if opening(AT_FDCWD, path, libc::O_WRONLY);
    fn fchmod(file: c_int, mode: mode_t) denied if opening(file, c"".as_ptr(), libc::O_WRONLY);
    fn futimens(file: c_int, times: Opaque) denied if opening(file, c"".as_ptr(), libc::O_WRONLY);
    fn mkdir(path: CPath, mode: mode_t) denied if changing(AT_FDCWD, path).filter(|_| !as_path(path).exists());
    fn rmdir(path: CPath) denied if removing(AT_FDCWD, path);
    fn unlinkat(dir: c_int, path: CPath, flags: c_int) denied if removing(dir, path);
    fn rename(from: CPath, to: CPath) denied if changing(AT_FDCWD, from).or(changing(AT_FDCWD, to));
    fn symlink(original: CPath, link: CPath) denied if changing(AT_FDCWD, link);
    fn linkat(from_dir: c_int, from: CPath, dir: c_int, link: CPath, flags: c_int) denied if changing(dir, link);
    fn socket(domain: c_int, kind: c_int, protocol: c_int) denied if Some("tried to open a socket".to_owned());
    fn getaddrinfo(host: CPath, service: CPath, hints: Opaque, found: Opaque)
        fails with libc::EAI_FAIL, denied if Some("tried to look up a host".to_owned());
    fn fork() denied if Some("tried to start a program".to_owned());
    fn execvp(program: CPath, arguments: Opaque) denied if starting(program);
    fn posix_spawnp(id: Opaque, program: CPath, actions: Opaque, attributes: Opaque, arguments: Opaque, env: Opaque)
        fails with libc::EACCES, denied if starting(program);
}

#[unsafe(no_mangle)]
unsafe extern "C" fn unlink(path: CPath) -> c_int {
    // SAFETY: the signature is that of the libc function, and so is the caller's contract.
    unsafe {
        if !judge::running() && crate::libfuzzer::is_stored_input(as_path(path)) {
            return 0;
        }
        unlinkat(AT_FDCWD, path, 0)
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn write(file: c_int, bytes: *const c_void, length: usize) -> isize {
    if file == libc::STDERR_FILENO && judge::running() && confine::MUTES_STDERR.load(Relaxed) {
        return length as isize;
    }
    // SAFETY: the signature is that of the libc function, and so is the caller's contract.
    unsafe {
        real!(write: unsafe extern "C" fn(c_int, *const c_void, usize) -> isize)(
            file, bytes, length,
        )
    }
}

unsafe fn as_path<'a>(path: CPath) -> &'a Path {
    if path.is_null() {
        return Path::new("");
    }
    // SAFETY: libc's callers pass null or a C string.
    let text = unsafe { CStr::from_ptr(path) };
    Path::new(OsStr::from_bytes(text.to_bytes()))
}

unsafe fn located(dir: c_int, path: CPath) -> PathBuf {
    let base = if dir == AT_FDCWD {
        PathBuf::from(".")
    } else {
        format!("/proc/self/fd/{dir}").into()
    };
    // SAFETY: as for `as_path`.
    let path = unsafe { as_path(path) };
    if path.as_os_str().is_empty() {
        base
    } else {
        base.join(path)
    }
}

unsafe fn starting(program: CPath) -> Option<String> {
    // SAFETY: as for `as_path`.
    Some(format!(
        "tried to start a program: {}",
        unsafe { as_path(program) }.display()
    ))
}

unsafe fn opening(dir: c_int, path: CPath, flags: c_int) -> Option<String> {
    if flags & (libc::O_WRONLY | libc::O_RDWR | libc::O_CREAT | libc::O_TRUNC) == 0 {
        // SAFETY: as for `as_path`.
        note_effect(|iteration| iteration.files_read.push(unsafe { located(dir, path) }));
        return None;
    }
    // SAFETY: as for `as_path`.
    attempts::writing(&unsafe { located(dir, path) })
}

/// For calls that act on a link itself, not on what it points to.
unsafe fn changing(dir: c_int, path: CPath) -> Option<String> {
    // SAFETY: as for `as_path`.
    attempts::changing(&unsafe { located(dir, path) })
}

unsafe fn removing(dir: c_int, path: CPath) -> Option<String> {
    // SAFETY: as for `as_path`.
    unsafe { changing(dir, path).filter(|_| located(dir, path).symlink_metadata().is_ok()) }
}
