#![no_main]

use baselines::{keep, target};

fn run(text: &str) {
    keep(url::Host::parse(text).map(|host| host.to_string())).ok();
}

target!(run, &str);
