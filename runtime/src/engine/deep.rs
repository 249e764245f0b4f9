//! Runs a deeply nested input in a copy of this process, which may die of it.

use crate::judge::Verdict;
use crate::report::{Kind, Problem};
use crate::settings::Settings;
use crate::surroundings::Elsewhere;
use crate::sys::process::{self, Ending};
use crate::{Cases, Input, crash, excuse, target};
use std::path::Path;
use std::time::Duration;

const TIME_LIMIT: Duration = Duration::from_secs(1);
const PREFIX: &str = "deep-";
/// For one target. Each takes seconds to confirm, and they mostly have one cause.
const MOST_PENDING: usize = 3;
const MESSAGE: &str = "stack overflow";

/// `cycle` is the same for the same recursion.
pub fn try_input<C: Cases>(bytes: &[u8], cycle: usize) {
    let settings = Settings::current();
    let pending = settings.findings_dir.as_deref();
    let name = format!("{PREFIX}{cycle}");
    let is_wanted = pending.map_or_else(may_end_the_search, |dir| has_room(dir, &name));
    if !is_wanted || settings.takes_samples {
        return;
    }
    let fails = || {
        let elsewhere = Elsewhere::find(target::current().sources);
        let verdict =
            Input::<C>::decode(bytes).map(|input| super::iteration(elsewhere.as_ref(), &input));
        matches!(verdict, Ok(Verdict::Problem(problem)) if problem.excuse.is_none())
    };
    let problem = match process::in_a_copy(TIME_LIMIT, fails) {
        Ending::InvalidAccess => Problem::new(Kind::StackOverflow, MESSAGE),
        Ending::Answers(true) => Problem::new(Kind::Panic, "a deeply nested input fails"),
        Ending::Answers(false) | Ending::Other => return,
    };
    match pending {
        Some(dir) => crash::save_or_abort(&dir.join(name), &problem, bytes),
        None => crash::end_with_other_input(&problem, bytes),
    }
}

fn has_room(pending: &Path, name: &str) -> bool {
    let files = std::fs::read_dir(pending).into_iter().flatten().flatten();
    let names = files.filter_map(|file| file.file_name().into_string().ok());
    let known =
        Vec::from_iter(names.filter(|own| own.starts_with(PREFIX) && own.ends_with(".input")));
    known.len() < MOST_PENDING && !known.contains(&format!("{name}.input"))
}

/// A dead process does not say where it was. So without unitfuzz, any excuse that might fit has to count.
fn may_end_the_search() -> bool {
    let mut known = target::current().known.iter();
    !excuse::is_about_private_code() && !known.any(|own| MESSAGE.contains(own.message))
}
