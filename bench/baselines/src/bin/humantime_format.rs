#![no_main]

use baselines::{keep, target};

fn run(duration: std::time::Duration) {
    keep(humantime::format_duration(duration).to_string());
    let time = std::time::UNIX_EPOCH + duration;
    let formats = [
        humantime::format_rfc3339,
        humantime::format_rfc3339_seconds,
        humantime::format_rfc3339_millis,
        humantime::format_rfc3339_micros,
        humantime::format_rfc3339_nanos,
    ];
    keep(formats.map(|format| format(time).to_string()));
}

target!(run, std::time::Duration);
