#![no_main]

use baselines::{keep, target};

fn run(text: &str) {
    keep(url::Url::parse(text)).ok();
}

target!(run, &str);
