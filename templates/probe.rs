// Mounted in the scratch copy of a crate, to log the type and value of each candidate input.
// It has to compile in every edition, and in crates without the prelude of std.
extern crate std;

use self::std::fmt::Debug;
use self::std::io::Write;
use self::std::sync::Mutex;
use self::std::vec::Vec;

const MAX_ROWS: u32 = 1024;
const MAX_TEXT: usize = 1 << 20;

pub fn see<T: Debug>(site: usize, value: T) -> T {
    log(site, 1, self::std::any::type_name::<T>(), &value);
    value
}

/// `Row(&value).log(site)` does nothing for a value that is not `Debug`.
pub struct Row<'a, T: 'a>(pub &'a T);
pub struct NotDebug;

impl<'a, T: Debug> Row<'a, T> {
    pub fn log(&self, site: usize) {
        log(site, MAX_ROWS, self::std::any::type_name::<T>(), self.0);
    }
}

impl<'a, T> self::std::ops::Deref for Row<'a, T> {
    type Target = NotDebug;
    fn deref(&self) -> &NotDebug {
        &NotDebug
    }
}

impl NotDebug {
    pub fn log(&self, _site: usize) {}
}

fn log(site: usize, most: u32, ty: &str, value: &dyn Debug) {
    static LOGGED: Mutex<Vec<u32>> = Mutex::new(Vec::new());
    let mut logged = LOGGED.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
    if logged.len() <= site {
        logged.resize(site + 1, 0);
    }
    // Formatting a type of the package would run its code, which the test did not.
    let is_plain =
        !ty.replace("alloc::vec::", "").replace("alloc::string::", "").replace("core::option::", "").contains("::");
    if logged[site] == most || !is_plain {
        return;
    }
    logged[site] += 1;
    let line = self::std::format!("{}\t{}\t{:?}\n", site, ty, value);
    if let (true, self::std::option::Option::Some(path)) =
        (line.len() <= MAX_TEXT, self::std::env::var_os("UNITFUZZ_PROBE_LOG"))
    {
        let _ = self::std::fs::OpenOptions::new()
            .append(true)
            .open(path)
            .and_then(|mut log| log.write_all(line.as_bytes()));
    }
}
