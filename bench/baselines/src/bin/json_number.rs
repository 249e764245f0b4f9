#![no_main]

use baselines::{keep, target};

fn run(input: (f64, i64)) {
    for value in [json::from(input.0), json::from(input.1)] {
        keep((value.dump(), value.as_f64(), value.as_i64(), value.as_u64()));
    }
}

target!(run, (f64, i64));
