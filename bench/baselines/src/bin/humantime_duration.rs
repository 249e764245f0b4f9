#![no_main]

use baselines::{keep, target};

fn run(text: &str) {
    keep(humantime::parse_duration(text)).ok();
}

target!(run, &str);
