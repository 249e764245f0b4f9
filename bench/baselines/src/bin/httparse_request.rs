#![no_main]

use baselines::{keep, target};

fn run(bytes: &[u8]) {
    let mut headers = [httparse::EMPTY_HEADER; 4];
    keep(httparse::Request::new(&mut headers).parse(bytes)).ok();
}

target!(run, &[u8]);
