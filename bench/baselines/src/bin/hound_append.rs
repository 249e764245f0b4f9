#![no_main]

use baselines::{keep, target};
use hound::{SampleFormat, WavWriter};
use std::io::Cursor;

fn run(bytes: &[u8]) {
    let mut file = Cursor::new(bytes.to_vec());
    let Ok(mut writer) = WavWriter::new_append(&mut file) else {
        return;
    };
    keep(match writer.spec().sample_format {
        SampleFormat::Int => writer.write_sample(7_i8),
        SampleFormat::Float => writer.write_sample(0.5_f32),
    })
    .ok();
}

target!(run, &[u8]);
