//! Concolic execution of some cases of one target: trace an input, turn a branch, and try the answer.

use super::agenda::{Agenda, Attempt, Gain};
use super::query::Assignment;
use super::runner::Runner;
use super::smt::{Solver, Verdict};
use super::turn::Turn;
use super::{Tally, checksums, inputs};
use crate::driver::replay::{Outcome, Program};
use crate::model::sha1;
use crate::model::shared::report::{Problem, stem};
use crate::model::shared::rng::Rng;
use crate::model::shared::trace::{Step, Trace};
use crate::model::shared::wire::CaseId;
use crate::store::corpus;
use crate::store::files::write_if_changed;
use crate::store::output::SavedCorpus;
use crate::store::pending::Pending;
use crate::store::project::Project;
use crate::store::summary::TargetSummary;
use anyhow::Result;
use std::collections::{HashSet, VecDeque};
use std::sync::Arc;
use std::time::{Duration, Instant};

/// That are mended in one answer.
const MOST_CHECKSUMS: usize = 3;

pub struct Explorer<'a> {
    project: &'a Project,
    target: &'a TargetSummary,
    cases: Vec<CaseId>,
    ordinary: Program,
    traced: Program,
    agenda: Agenda,
    solver: Solver,
    /// Each with whether the corpus has it.
    untraced: VecDeque<(Arc<[u8]>, bool)>,
    known: HashSet<Arc<[u8]>>,
    problems: HashSet<String>,
    time_tracing: Duration,
    time_spent: Duration,
    tally: Tally,
    /// What it has added to the working folder.
    new_inputs: Vec<Vec<u8>>,
}

impl<'a> Explorer<'a> {
    pub fn new(
        project: &'a Project,
        target: &'a TargetSummary,
        cases: Vec<CaseId>,
        [ordinary, traced]: [Program; 2],
    ) -> Self {
        Explorer {
            project,
            target,
            cases,
            ordinary,
            traced,
            agenda: Agenda::default(),
            solver: Solver::default(),
            untraced: VecDeque::new(),
            known: HashSet::new(),
            problems: HashSet::new(),
            time_tracing: Duration::ZERO,
            time_spent: Duration::ZERO,
            tally: Tally::default(),
            new_inputs: Vec::new(),
        }
    }

    pub fn tally(&self) -> Tally {
        Tally {
            queries: self.solver.asked,
            cached: self.solver.remembered,
            new_inputs: self.new_inputs.len() as u64,
            ..self.tally
        }
    }

    pub fn add_new_inputs_to(&self, saved: &mut SavedCorpus) {
        saved
            .of(&self.target.name)
            .extend(self.new_inputs.iter().cloned());
    }

    pub fn time_spent(&self) -> Duration {
        self.time_spent
    }

    /// The time that it has had. One with more cases is due more, though not in proportion.
    pub fn weighted_time(&self) -> Duration {
        self.time_spent.div_f64((self.cases.len() as f64).sqrt())
    }

    /// Takes in the files that it does not know yet: the seeds, and then the others in any order.
    pub fn read_corpus(&mut self, rng: &mut Rng) -> Result<()> {
        let mut others = corpus::inputs(self.project, self.target)?;
        others.sort_by_cached_key(|_| rng.bits());
        for input in self.target.seeds().chain(others.iter().map(Vec::as_slice)) {
            if let Some(case) = self.target.case_of(input)
                && self.cases.contains(&CaseId(case.id))
            {
                self.enqueue(case.encode(&case.decode(input)), true);
            }
        }
        Ok(())
    }

    fn enqueue(&mut self, input: Vec<u8>, is_stored: bool) {
        let input: Arc<[u8]> = input.into();
        if self.known.insert(input.clone()) {
            self.untraced.push_back((input, is_stored));
        }
    }

    /// Starts nothing after `pause`, and lets no query run past `end`. Returns whether work is left.
    pub fn work(&mut self, pause: Instant, end: Instant) -> Result<bool> {
        let mut runner = Runner::start(&self.ordinary, &self.traced)?;
        let mut has_work = true;
        while has_work && Instant::now() < pause {
            let started = Instant::now();
            // Tracing goes first, so that what the corpus takes is not sought. A large corpus leaves a third of the time.
            let may_trace = !self.untraced.is_empty()
                && self.time_tracing <= self.time_spent * 2 / 3 + Duration::from_millis(100);
            if !may_trace && let Some(attempt) = self.agenda.next() {
                self.attempt(&mut runner, &attempt, end)?;
                self.agenda.charge(attempt.edge, started.elapsed());
            } else if let Some((input, is_stored)) = self.untraced.pop_front() {
                self.examine(&mut runner, &input, is_stored)?;
                self.time_tracing += started.elapsed();
            } else {
                has_work = false;
            }
            self.time_spent += started.elapsed();
        }
        self.solver.rest();
        Ok(has_work)
    }

    /// Runs an input on both builds, and keeps it if it fails or is new.
    fn examine(
        &mut self,
        runner: &mut Runner,
        input: &Arc<[u8]>,
        is_stored: bool,
    ) -> Result<Arc<Trace>> {
        let Some(case) = self.target.case_of(input) else {
            return Ok(Arc::default());
        };
        let answer = runner.run(input)?;
        let mut may_stay = !answer.is_fatal;
        if let Outcome::Problem(problem) = &answer.outcome {
            self.report(input, problem)?;
            may_stay &= problem.excuse.is_some();
        }
        let started = Instant::now();
        let (trace, time) = runner.trace(input)?;
        self.tally.runs += 1;
        self.tally.concretised += u64::from(trace.concretised);
        if answer.outcome == Outcome::Done {
            self.tally.ordinary_seconds += answer.cpu_time.as_secs_f64();
            self.tally.traced_seconds += time.as_secs_f64();
        }
        let gain = self.agenda.add(input, case.id, &trace, started.elapsed());
        if gain != Gain::Nothing {
            for other in inputs::variations(case, input) {
                self.enqueue(other, false);
            }
        }
        if gain == Gain::Edge && may_stay && !is_stored {
            let folder = corpus::dir(self.project, &self.target.name);
            write_if_changed(&folder.join(sha1(input)), input)?;
            self.new_inputs.push(input.to_vec());
        }
        Ok(trace)
    }

    fn report(&mut self, input: &[u8], problem: &Problem) -> Result<()> {
        let ends = [problem.frames.first(), problem.frames.last()]
            .map(|frame| frame.map(|frame| (&frame.file, frame.line)));
        let key = format!("{ends:?} {:?} {}", problem.excuse, stem(&problem.message));
        if self.problems.insert(key) {
            Pending::of(self.project, &self.target.name).add(input, problem)?;
            self.tally.failures += u64::from(problem.excuse.is_none());
        }
        Ok(())
    }

    fn attempt(&mut self, runner: &mut Runner, attempt: &Attempt, end: Instant) -> Result<()> {
        let trace = runner.trace_again(&attempt.input)?;
        let is_wanted = !self.agenda.is_covered(attempt.edge);
        let step = trace
            .steps
            .iter()
            .position(|step| (step.edge, step.visit) == (attempt.edge.opposite(), attempt.visit));
        let (Some(step), Some(case)) = (step, self.target.case_of(&attempt.input)) else {
            return Ok(());
        };
        let turn = Turn {
            trace: &trace,
            step,
            timeout: attempt.timeout(),
            end,
        };
        let mut verdict = turn.freely(&mut self.solver, is_wanted)?;
        for is_last in [false, true] {
            let assignment = match verdict {
                Verdict::Solved(assignment) => assignment,
                Verdict::Unknown if is_wanted => {
                    self.agenda.retry(attempt.clone());
                    break;
                }
                Verdict::Unknown | Verdict::Impossible => break,
            };
            let answer = inputs::assigned(case, &attempt.input, &assignment).into();
            let Some(is_intended) = self.try_answer(runner, attempt, &turn, answer, &assignment)?
            else {
                break;
            };
            self.tally.answers += 1;
            self.tally.intended += u64::from(is_intended);
            if is_intended || is_last {
                break;
            }
            verdict = turn.exactly(&mut self.solver)?;
        }
        Ok(())
    }

    /// Mends the checksums that the answer breaks. Returns whether it takes its branch, or `None` if it is known.
    fn try_answer(
        &mut self,
        runner: &mut Runner,
        attempt: &Attempt,
        turn: &Turn,
        mut answer: Arc<[u8]>,
        assignment: &Assignment,
    ) -> Result<Option<bool>> {
        let is_wanted = !self.agenda.is_covered(attempt.edge);
        let held = assignment.keys().copied().collect();
        for mended in 0..=MOST_CHECKSUMS {
            if !self.known.insert(answer.clone()) {
                return Ok((mended > 0).then_some(false));
            }
            let taken = self.examine(runner, &answer, false)?;
            let is_planned = |step: &Step| (step.edge, step.visit) == (attempt.edge, attempt.visit);
            if taken.steps.iter().any(is_planned)
                || (is_wanted && taken.edges.contains(&attempt.edge))
            {
                return Ok(Some(true));
            }
            let departure = checksums::departure(turn.trace, turn.step, &taken);
            let (Some(step), Some(case)) = (departure, self.target.case_of(&answer)) else {
                break;
            };
            let back = Turn {
                trace: &taken,
                step,
                ..*turn
            };
            let Verdict::Solved(mend) = back.narrowly(&mut self.solver, &held)? else {
                break;
            };
            answer = inputs::assigned(case, &answer, &mend).into();
        }
        Ok(Some(false))
    }
}
