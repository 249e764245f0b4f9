//! What follows a search: earlier findings are tried again, and what is pending becomes findings.

use super::{Examiner, Finding, Triage, save};
use crate::config::Config;
use crate::hunt::{Pending, read_candidate};
use crate::project::Project;
use crate::shared::report::Kind;
use crate::shared::wire::CaseId;
use crate::{console, output};
use anyhow::Result;
use std::time::SystemTime;

pub struct Review<'a> {
    pub project: &'a Project,
    /// Each target that was searched, and its cases that were.
    pub targets: Vec<(Examiner<'a>, &'a [CaseId])>,
    pub started: SystemTime,
    pub shrinks: bool,
}

impl Review<'_> {
    /// Stores the findings that are open, and returns them.
    pub fn conclude(&self) -> Result<Vec<Finding>> {
        let project = self.project;
        let (config, earlier) = (Config::load(&project.fuzz_dir)?, super::load_all(&project.fuzz_dir)?);
        let mut triage = Triage::new(project, &config);
        triage.shrinks = self.shrinks;
        for (examiner, cases) in &self.targets {
            for finding in earlier.iter().filter(|finding| finding.is_of(examiner.target, cases)) {
                if triage.recheck(examiner, finding)? == Some(false) {
                    save(&project.fuzz_dir, &Finding { fixed: true, ..finding.clone() })?;
                }
            }
            self.confirm_pending(&mut triage, examiner)?;
        }
        let found = triage.finish();
        found.iter().try_for_each(|finding| save(&project.fuzz_dir, finding))?;
        // Only now is everything that they held safe elsewhere.
        self.targets.iter().try_for_each(|(examiner, _)| Pending::of(project, &examiner.target.name).clear())?;
        Ok(found)
    }

    fn confirm_pending(&self, triage: &mut Triage, examiner: &Examiner) -> Result<()> {
        let (project, target) = (self.project, examiner.target);
        for path in Pending::of(project, &target.name).inputs() {
            let candidate = read_candidate(&path, self.started)?;
            let is_excused =
                candidate.seen.as_ref().is_some_and(|seen| seen.excuse.is_some() || seen.kind == Kind::Cost);
            if triage.add(examiner, &candidate)?.is_none() && !is_excused {
                let name = format!("unconfirmed-{}", output::sha1(&candidate.input));
                let kept = project.fuzz_dir.join("artifacts").join(&target.name).join(name);
                output::write_if_changed(&kept, &candidate.input)?;
                let (case, kept) =
                    (target.case_of(&candidate.input).map_or("?", |case| &case.name), project.shown(&kept));
                console::status(
                    "Dismissed",
                    format_args!(
                        "an input of {case} that does not fail in a fresh process; it is kept as {}",
                        kept.display()
                    ),
                );
            }
        }
        Ok(())
    }
}
