#![no_main]

use baselines::{keep, target};

fn run(text: &str) {
    keep(shlex::split(text));
}

target!(run, &str);
