#![no_main]

use baselines::{keep, target};
use hound::{SampleFormat, WavReader};

fn run(bytes: &[u8]) {
    let Ok(mut reader) = WavReader::new(bytes) else {
        return;
    };
    keep(match reader.spec().sample_format {
        SampleFormat::Int => reader.samples::<i32>().map_while(Result::ok).count(),
        SampleFormat::Float => reader.samples::<f32>().map_while(Result::ok).count(),
    });
}

target!(run, &[u8]);
