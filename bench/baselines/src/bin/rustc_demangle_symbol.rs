#![no_main]

use baselines::{keep, target};

fn run(text: &str) {
    keep(rustc_demangle::demangle(text).to_string());
    keep(rustc_demangle::try_demangle(text).map(|symbol| format!("{symbol:#}"))).ok();
    for with_hash in [false, true] {
        keep(rustc_demangle::demangle_stream(
            &mut text.as_bytes(),
            &mut Vec::new(),
            with_hash,
        ))
        .ok();
    }
}

target!(run, &str);
