#![no_main]

use baselines::{keep, target};

fn run(bytes: &[u8]) {
    keep(lzma_rs::xz_decompress(&mut { bytes }, &mut Vec::new())).ok();
}

target!(run, &[u8]);
