#![no_main]

use baselines::{keep, target};

fn run(bytes: &[u8]) {
    let [mut lzma, mut lzma2, mut xz] = [const { Vec::new() }; 3];
    lzma_rs::lzma_compress(&mut { bytes }, &mut lzma).unwrap();
    lzma_rs::lzma2_compress(&mut { bytes }, &mut lzma2).unwrap();
    lzma_rs::xz_compress(&mut { bytes }, &mut xz).unwrap();
    keep(lzma_rs::lzma_decompress(&mut &lzma[..], &mut Vec::new())).unwrap();
    keep(lzma_rs::lzma2_decompress(&mut &lzma2[..], &mut Vec::new())).unwrap();
    keep(lzma_rs::xz_decompress(&mut &xz[..], &mut Vec::new())).unwrap();
}

target!(run, &[u8]);
