#![no_main]

use baselines::{keep, target};
use jaq_core::load::{Arena, File, Loader};
use jaq_core::{Compiler, Native};

fn run(code: &str) {
    let arena = Arena::default();
    if let Ok(modules) = Loader::new([]).load(&arena, File { code, path: () }) {
        keep(Compiler::<_, Native<jaq_json::Val>>::default().compile(modules)).ok();
    }
}

target!(run, &str);
