#![no_main]

use baselines::{keep, target};

fn run(bytes: &[u8]) {
    let mut headers = [httparse::EMPTY_HEADER; 16];
    keep(httparse::Response::new(&mut headers).parse(bytes)).ok();
}

target!(run, &[u8]);
