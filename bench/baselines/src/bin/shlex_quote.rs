#![no_main]

use baselines::{keep, target};

fn run(words: Vec<&str>) {
    keep(words.first().map(|word| shlex::try_quote(word)));
    keep(shlex::try_join(words)).ok();
}

target!(run, Vec<&str>);
