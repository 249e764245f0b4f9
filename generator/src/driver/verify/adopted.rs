//! The harnesses that the user has taken over join the crate once everything else is settled, so
//! that an edit to one changes no case.

use crate::driver::replay;
use crate::driver::scratch::Scratch;
use crate::driver::suite::Suite;
use crate::emit;
use anyhow::{Result, ensure};
use std::path::Path;

/// `krate` has them.
pub fn check(suite: &Suite, krate: &emit::Crate, stage: &Path, scratch: &Scratch) -> Result<()> {
    let project = suite.project;
    for path in krate.adopted.keys() {
        let has_case = |target: &emit::Target| {
            let mut cases = target.plan.cases.iter();
            cases.any(|case| emit::own_file(target.name, &case.name) == *path)
        };
        ensure!(
            krate.targets.iter().any(has_case),
            "{} is your harness for a case that no test gives any more; \
             rename it after the case that took its place, or move it away",
            project.shown(&project.fuzz_dir.join(path)).display()
        );
    }
    crate::driver::stage::write(&krate.emit_watched()?.files, stage)?;
    let build = replay::build(&suite.surroundings, stage, &scratch.target_dir)?;
    ensure!(
        build.succeeded,
        "a harness of yours does not build with the cases as they are now, so nothing was written; \
         mend it, or move it away\n\n{}",
        scratch.explain(&build)
    );
    Ok(())
}
