//! Which branch to try next. Time is shared among edges. Most goes to one that many inputs come to, and none takes.

use crate::model::shared::trace::{Edge, Step, StepKind, Trace};
use std::collections::{BTreeMap, HashSet, VecDeque};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;
use std::time::Duration;

/// No branch is turned after so many turns of its loop.
const MAX_VISITS: u32 = 72;
/// For one edge.
const MAX_WAITING: usize = 200;
/// After so many answers in a row that reach nothing new, other paths to known places are no longer sought.
const PATIENCE: u32 = 1500;

/// A branch that so many inputs have come to has resisted mutation.
const OFTEN: u32 = 8;

/// Z3's time for a query. The later ones are only for an edge that nothing takes.
const TIMEOUTS: [Duration; 3] = [
    Duration::from_millis(400),
    Duration::from_secs(3),
    Duration::from_secs(20),
];

/// A place in the run of an input at which an edge could be taken.
#[derive(Clone)]
pub struct Attempt {
    pub input: Arc<[u8]>,
    pub edge: Edge,
    pub visit: u32,
    /// What it takes to trace the input again.
    effort: Duration,
    /// How often Z3 has run out of time on it.
    timeouts: usize,
}

impl Attempt {
    /// Attempts are in order of this, and otherwise of their arrival.
    fn class(&self) -> (usize, u32) {
        (self.timeouts, (self.effort.as_millis() / 4 + 1).ilog2())
    }

    pub fn timeout(&self) -> Duration {
        TIMEOUTS[self.timeouts]
    }
}

#[derive(Default)]
struct Goal {
    /// At visits where no input had taken the edge.
    new: VecDeque<Attempt>,
    /// The others, and those that timed out.
    repeated: VecDeque<Attempt>,
    spent: Duration,
    /// How many of the traced inputs have come to its branch, and gone the other way.
    passed_by: u32,
}

impl Goal {
    /// With the next attempt. One that has timed out before is likely to take all its time.
    fn cost(&self) -> Duration {
        let Some(next) = self.new.front().or(self.repeated.front()) else {
            return self.spent;
        };
        let solving = if next.timeouts > 0 {
            next.timeout()
        } else {
            Duration::from_millis(5)
        };
        self.spent + next.effort + solving
    }
}

#[derive(Default)]
pub struct Agenda {
    goals: BTreeMap<Edge, Goal>,
    covered: HashSet<Edge>,
    visited: HashSet<(Edge, u32)>,
    /// The hashes of the starts of paths that were taken, or are planned.
    paths: HashSet<u64>,
    dull_traces: u32,
}

/// What a trace has that no earlier one had.
#[derive(Clone, Copy, PartialEq)]
pub enum Gain {
    Nothing,
    /// A known edge, at another turn of its loop.
    Visit,
    Edge,
}

/// The steps that could have gone another way.
fn choices(trace: &Trace) -> impl Iterator<Item = &Step> {
    trace
        .steps
        .iter()
        .filter(|step| matches!(step.kind, StepKind::Branch | StepKind::Select))
}

impl Agenda {
    pub fn is_covered(&self, edge: Edge) -> bool {
        self.covered.contains(&edge)
    }

    /// Plans to turn each branch of a trace whose other side is untried.
    pub fn add(&mut self, input: &Arc<[u8]>, case: u64, trace: &Trace, effort: Duration) -> Gain {
        let gain = self.cover(trace);
        if gain == Gain::Nothing {
            self.dull_traces += 1;
        } else {
            self.dull_traces = 0;
        }
        for step in choices(trace).filter(|step| step.visit == 0) {
            self.goals
                .entry(step.edge.opposite())
                .or_default()
                .passed_by += 1;
        }
        let mut path = DefaultHasher::new();
        case.hash(&mut path);
        for step in choices(trace) {
            let edge = step.edge.opposite();
            let visit = step.visit;
            let mut other_path = path.clone();
            (edge, visit).hash(&mut other_path);
            (step.edge, visit).hash(&mut path);
            self.paths.insert(path.finish());
            // Concrete branches are not in the hash, so a new edge means that this path differs after all.
            let is_untried = self.paths.insert(other_path.finish())
                || (gain == Gain::Edge && !self.is_covered(edge));
            if is_untried && visit < MAX_VISITS {
                let attempt = Attempt {
                    input: input.clone(),
                    edge,
                    visit,
                    effort,
                    timeouts: 0,
                };
                self.enqueue(attempt, gain);
            }
        }
        gain
    }

    fn cover(&mut self, trace: &Trace) -> Gain {
        let edges_before = self.covered.len();
        let visits_before = self.visited.len();
        self.covered.extend(&trace.edges);
        for step in choices(trace).filter(|step| step.visit < MAX_VISITS) {
            self.visited.insert((step.edge, step.visit));
        }
        if self.covered.len() > edges_before {
            Gain::Edge
        } else if self.visited.len() > visits_before {
            Gain::Visit
        } else {
            Gain::Nothing
        }
    }

    /// An attempt on an input that took a new edge goes first in its class.
    fn enqueue(&mut self, attempt: Attempt, gain: Gain) {
        let goal = self.goals.entry(attempt.edge).or_default();
        let is_repeated = self.visited.contains(&(attempt.edge, attempt.visit));
        let queue = if is_repeated {
            &mut goal.repeated
        } else {
            &mut goal.new
        };
        let is_ahead = |other: &Attempt| {
            other.class() < attempt.class()
                || (other.class() == attempt.class() && gain != Gain::Edge)
        };
        queue.insert(queue.partition_point(is_ahead), attempt);
        queue.truncate(MAX_WAITING);
    }

    /// How much the time that an edge has had counts against it. `None` if it has nothing to try.
    fn handicap(&self, edge: Edge, goal: &Goal) -> Option<u32> {
        if goal.new.is_empty() && goal.repeated.is_empty() {
            return None;
        }
        let handicap = match (self.is_covered(edge), goal.new.is_empty()) {
            (true, true) if self.dull_traces > PATIENCE => return None,
            // Mutation may yet take a branch that it has seldom come to.
            (false, _) if goal.passed_by >= OFTEN => 1,
            (false, _) => 3,
            (true, false) => 12,
            (true, true) => 96,
        };
        Some(if edge.is_in_std() {
            handicap * 4
        } else {
            handicap
        })
    }

    pub fn next(&mut self) -> Option<Attempt> {
        loop {
            let score = |(edge, goal): (&Edge, &Goal)| {
                Some((goal.cost() * self.handicap(*edge, goal)?, *edge))
            };
            let (_, edge) = self.goals.iter().filter_map(score).min()?;
            let goal = self.goals.get_mut(&edge)?;
            match goal.new.pop_front() {
                Some(attempt) if self.visited.contains(&(edge, attempt.visit)) => {
                    goal.repeated.push_back(attempt)
                }
                attempt => return attempt.or_else(|| goal.repeated.pop_front()),
            }
        }
    }

    pub fn charge(&mut self, edge: Edge, time: Duration) {
        self.goals.entry(edge).or_default().spent += time;
    }

    pub fn retry(&mut self, mut attempt: Attempt) {
        attempt.timeouts += 1;
        if attempt.timeouts < TIMEOUTS.len() {
            let goal = self.goals.entry(attempt.edge).or_default();
            goal.repeated.push_back(attempt);
        }
    }
}
