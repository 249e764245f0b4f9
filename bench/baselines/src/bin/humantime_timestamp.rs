#![no_main]

use baselines::{keep, target};

fn run(text: &str) {
    keep(humantime::parse_rfc3339(text)).ok();
    keep(humantime::parse_rfc3339_weak(text)).ok();
}

target!(run, &str);
