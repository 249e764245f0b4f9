//! Hands unitfuzz some of the inputs that the search makes, to be run on another revision.

use crate::report::{NOVEL_SAMPLES, OTHER_SAMPLES};
use std::fs::File;
use std::io::Write;
use std::path::Path;
use std::time::{Duration, Instant};

/// Two unoptimised builds cannot run more.
const INTERVAL: Duration = Duration::from_micros(50);

/// Each file has a little-endian `u32` length before each input.
pub struct Samples {
    novel: File,
    others: File,
    latest: Instant,
}

impl Samples {
    pub fn open(folder: &Path) -> std::io::Result<Samples> {
        let open = |name| {
            File::options()
                .create(true)
                .append(true)
                .open(folder.join(name))
        };
        Ok(Samples {
            novel: open(NOVEL_SAMPLES)?,
            others: open(OTHER_SAMPLES)?,
            latest: Instant::now(),
        })
    }

    pub fn offer(&mut self, input: &[u8], is_novel: bool) {
        if is_novel || self.latest.elapsed() > INTERVAL {
            let mut file = if is_novel { &self.novel } else { &self.others };
            let _ = file.write_all(&[&(input.len() as u32).to_le_bytes(), input].concat());
            self.latest = Instant::now();
        }
    }
}
