#![no_main]

use baselines::{keep, target};

fn run(text: &str) {
    keep(semver::Version::parse(text)).ok();
}

target!(run, &str);
