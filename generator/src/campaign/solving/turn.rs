//! The queries that are put, one after another, to turn one branch of a trace.

use super::checksums::{narrowed, wide_nodes};
use super::query::{Latitude, Query};
use super::smt::{Solver, Verdict};
use crate::model::shared::trace::{Op, Trace};
use anyhow::Result;
use std::collections::HashSet;
use std::time::{Duration, Instant};

const SHORTEST_QUERY: Duration = Duration::from_millis(20);
/// How many variables are free in the narrow queries. Fewer leave more of the input as it was.
const FREE_VARIABLES: [usize; 4] = [2, 4, 8, 16];

#[derive(Clone, Copy)]
pub struct Turn<'a> {
    pub trace: &'a Trace,
    pub step: usize,
    /// For each query.
    pub timeout: Duration,
    pub end: Instant,
}

impl Turn<'_> {
    /// The answer may break a checksum, or move an address. `is_wanted` says that no input takes the branch.
    pub fn freely(&self, solver: &mut Solver, is_wanted: bool) -> Result<Verdict> {
        let Some(query) = Query::flipping(self.trace, self.step, Latitude::AnyLength) else {
            return self.narrowly(solver, &HashSet::new());
        };
        Ok(match self.put(solver, &query, Latitude::AnyLength)? {
            Verdict::Solved(far) if query.grows_far(&far) => {
                match self.ask(solver, Latitude::OneLonger)? {
                    near @ Verdict::Solved(_) => near,
                    _ => Verdict::Solved(far),
                }
            }
            Verdict::Impossible if is_wanted && query.has(Op::TextByte) => {
                self.ask(solver, Latitude::AnyText)?
            }
            Verdict::Unknown if self.is_wide() => match self.narrowly(solver, &HashSet::new())? {
                Verdict::Impossible => Verdict::Unknown,
                verdict => verdict,
            },
            verdict => verdict,
        })
    }

    /// With every condition of the path.
    pub fn exactly(&self, solver: &mut Solver) -> Result<Verdict> {
        self.ask(solver, Latitude::Pinned)
    }

    /// Changes few variables, and none at the positions in `held`.
    pub fn narrowly(&self, solver: &mut Solver, held: &HashSet<u32>) -> Result<Verdict> {
        let mut freed = 0;
        for count in FREE_VARIABLES {
            let trace = narrowed(self.trace, self.step, count, held);
            let query = Query::flipping(&trace, self.step, Latitude::Pinned);
            let Some(query) = query.filter(|query| query.variables().count() > freed) else {
                break;
            };
            freed = query.variables().count();
            match self.put(solver, &query, Latitude::Pinned)? {
                Verdict::Impossible => {}
                verdict => return Ok(verdict),
            }
        }
        Ok(Verdict::Impossible)
    }

    fn is_wide(&self) -> bool {
        wide_nodes(self.trace)[self.trace.steps[self.step].condition as usize]
    }

    fn ask(&self, solver: &mut Solver, latitude: Latitude) -> Result<Verdict> {
        Query::flipping(self.trace, self.step, latitude).map_or(Ok(Verdict::Unknown), |query| {
            self.put(solver, &query, latitude)
        })
    }

    fn put(&self, solver: &mut Solver, query: &Query, latitude: Latitude) -> Result<Verdict> {
        let timeout = self
            .timeout
            .min(self.end.saturating_duration_since(Instant::now()));
        if timeout <= SHORTEST_QUERY {
            return Ok(Verdict::Unknown);
        }
        solver.solve(query, timeout, latitude == Latitude::Pinned)
    }
}
