#![no_main]

use baselines::{keep, target};

fn run(text: &str) {
    keep(json::parse(text)).ok();
}

target!(run, &str);
