//! A test's data file is an input, which the harness writes and the package reads back. So each file has
//! a shadow too, at addresses that no memory has.

use std::collections::HashMap;
use std::fs::File;
use std::io::Seek;
use std::mem::ManuallyDrop;
use std::os::fd::{FromRawFd, RawFd};
use std::os::unix::fs::MetadataExt;

const FIRST_ADDRESS: usize = 1 << 63;
const ROOM_FOR_A_FILE: usize = 1 << 40;

#[derive(Default)]
pub struct Files {
    /// By device and inode.
    starts: HashMap<(u64, u64), usize>,
}

impl Files {
    /// Of the `size` bytes that were just read or written. `None` for a pipe, a socket or the like.
    ///
    /// # Safety
    /// The descriptor is open.
    pub unsafe fn address(&mut self, descriptor: RawFd, size: usize) -> Option<usize> {
        // SAFETY: it is open, and stays so.
        let mut file = ManuallyDrop::new(unsafe { File::from_raw_fd(descriptor) });
        let metadata = file.metadata().ok().filter(|own| own.is_file())?;
        let offset = (file.stream_position().ok()? as usize).checked_sub(size)?;
        let next = FIRST_ADDRESS + self.starts.len() * ROOM_FOR_A_FILE;
        let start = self.starts.entry((metadata.dev(), metadata.ino()));
        Some(*start.or_insert(next) + offset % ROOM_FOR_A_FILE)
    }
}
