//! Builds the target of the public API in the crate that holds the tests' verified targets.

use super::api::{self, VerifiedApi};
use super::{Built, Verifier};
use crate::driver::api::or_warn;
use crate::model::text::count;
use crate::model::{API_TARGET, Files};
use crate::plan::{self, Plan};
use crate::{console, emit};
use anyhow::Result;

impl Verifier<'_> {
    pub(super) fn api_target<'c>(
        &'c self,
        plan: &'c plan::api::Plan,
    ) -> Option<emit::ApiTarget<'c>> {
        Some(emit::ApiTarget {
            api: self.library?.api,
            plan,
        })
    }

    /// It comes last, as each of its builds would otherwise build the tests' targets again.
    pub(super) fn verify_api(&self, plans: &[Plan]) -> Result<Option<VerifiedApi>> {
        let Some(library) = self.library else {
            return Ok(None);
        };
        let written = library
            .api
            .functions
            .iter()
            .filter(|function| function.is_written);
        console::status("Checking", count(written.count(), "public function"));
        let mut build = |plan: &plan::api::Plan| self.build_api(plans, plan);
        let verified = api::verify(
            library,
            &self.record.previous(API_TARGET),
            &self.stage,
            &mut build,
        );
        or_warn(verified)
    }

    fn build_api(&self, plans: &[Plan], plan: &plan::api::Plan) -> Result<api::Built> {
        let no_adopted = Files::new();
        let krate = emit::Crate {
            api: self.api_target(plan),
            ..self.generated_crate(plans, &no_adopted)
        };
        let (files, _) = krate.emit_for_checks()?;
        let mut builds = self.builds.borrow_mut();
        Ok(
            match builds.build(&krate, &files, &[API_TARGET])?.remove(0) {
                Built::Program(program) => api::Built::Program(program),
                Built::Errors(errors) => api::Built::Errors(errors, krate.api_harness()?.1),
            },
        )
    }
}
