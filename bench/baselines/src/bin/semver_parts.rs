#![no_main]

use baselines::{keep, target};

fn run(text: &str) {
    keep(semver::Comparator::parse(text).map(|parsed| parsed.to_string())).ok();
    keep(semver::Prerelease::new(text).map(|parsed| parsed.to_string())).ok();
    keep(semver::BuildMetadata::new(text).map(|parsed| parsed.to_string())).ok();
}

target!(run, &str);
