//! One edit shows in every function that calls the edited one. Findings whose inputs reach the same
//! changed functions get one cause.

use crate::campaign::coverage::LineSet;
use crate::model::finding::Finding;
use crate::store::project::Project;
use anyhow::Result;
use std::collections::{BTreeMap, BTreeSet};

pub fn by_changed_code(copy: &Project, changes: &LineSet, findings: &mut [Finding]) -> Result<()> {
    if BTreeSet::from_iter(findings.iter().map(|own| &own.cause)).len() < 2 {
        return Ok(());
    }
    let mut groups: BTreeMap<_, Vec<usize>> = BTreeMap::new();
    for target in BTreeSet::from_iter(findings.iter().map(|own| &own.target)) {
        let positions =
            Vec::from_iter((0..findings.len()).filter(|&at| findings[at].target == *target));
        let inputs = positions
            .iter()
            .map(|&at| Vec::from_iter(findings[at].input_bytes()));
        for (reached, at) in LineSet::of_inputs(copy, target, inputs)?
            .iter()
            .zip(&positions)
        {
            let key = (changes.stretches_met_by(reached), findings[*at].rank);
            groups.entry(key).or_default().push(*at);
        }
    }
    groups.retain(|(stretches, _), _| !stretches.is_empty());
    for group in groups.into_values() {
        let joined = BTreeSet::from_iter(group.iter().map(|&at| findings[at].cause.clone()));
        let least = joined.first().cloned().unwrap_or_default();
        for finding in findings
            .iter_mut()
            .filter(|own| joined.contains(&own.cause))
        {
            finding.cause.clone_from(&least);
        }
    }
    Ok(())
}
