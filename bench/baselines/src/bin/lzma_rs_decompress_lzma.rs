#![no_main]

use baselines::{keep, target};

fn run(bytes: &[u8]) {
    keep(lzma_rs::lzma_decompress(&mut { bytes }, &mut Vec::new())).ok();
}

target!(run, &[u8]);
