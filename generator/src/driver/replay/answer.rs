//! What a replay says of one input.

use crate::model::shared::report::{AnswerLine, Problem, Rejection, Shown, Trace};
use std::time::Duration;

#[derive(Debug, PartialEq)]
pub enum Outcome {
    Done,
    Rejected,
    /// Rejected, because the test's own loops went on for too long.
    OutOfSteps,
    Problem(Problem),
}

pub struct Answer {
    pub outcome: Outcome,
    /// The `Debug` text of the input's struct.
    pub decoded: Option<String>,
    pub cpu_time: Duration,
    /// How much the process's peak memory grew.
    pub growth_kb: u64,
    pub assertions: Vec<(String, bool)>,
    /// What led to a rejection, in order.
    pub rejections: Vec<Rejection>,
    /// What a case of the public API did.
    pub trace: Vec<Trace>,
    /// The values that a build for comparing has put into words.
    pub shown: Vec<Shown>,
    /// The process did not survive.
    pub is_fatal: bool,
    /// The kernel does not confine the process, so it may have left the case out.
    pub is_unconfined: bool,
}

impl Answer {
    /// `known_peak_kb` is the process's peak memory before this answer, and is brought up to date.
    pub(super) fn read(
        lines: Vec<AnswerLine>,
        lost: Option<Problem>,
        known_peak_kb: &mut u64,
    ) -> Answer {
        let is_fatal = lost.is_some();
        let problem = Problem::first_among(&lines).or(lost);
        let mut answer = Answer {
            outcome: problem.map_or(Outcome::Rejected, Outcome::Problem),
            decoded: None,
            cpu_time: Duration::ZERO,
            growth_kb: 0,
            assertions: Vec::new(),
            rejections: Vec::new(),
            trace: Vec::new(),
            shown: Vec::new(),
            is_fatal,
            is_unconfined: false,
        };
        for line in lines {
            match line {
                AnswerLine::Done => answer.outcome = Outcome::Done,
                AnswerLine::OutOfSteps => answer.outcome = Outcome::OutOfSteps,
                AnswerLine::Rejection(rejection) => answer.rejections.push(rejection),
                AnswerLine::Trace(event) => answer.trace.push(event),
                AnswerLine::Shown(value) => answer.shown.push(value),
                AnswerLine::Fatal => answer.is_fatal = true,
                AnswerLine::Unconfined => answer.is_unconfined = true,
                AnswerLine::Decoded(text) => answer.decoded = Some(text),
                AnswerLine::Assertion { text, held } => answer.assertions.push((text, held)),
                AnswerLine::Cost { cpu_time, peak_kb } => {
                    answer.cpu_time = cpu_time;
                    answer.growth_kb = peak_kb.saturating_sub(*known_peak_kb);
                    *known_peak_kb = peak_kb;
                }
                AnswerLine::Problem { .. }
                | AnswerLine::Frame(_)
                | AnswerLine::Event(_)
                | AnswerLine::Poisoned
                | AnswerLine::End => {}
            }
        }
        answer
    }

    /// For a [`Journal`](super::Journal).
    pub(super) fn to_text(&self) -> String {
        let mut text = String::new();
        let mut lines = vec![AnswerLine::Cost {
            cpu_time: self.cpu_time,
            peak_kb: self.growth_kb,
        }];
        match &self.outcome {
            Outcome::Done => lines.push(AnswerLine::Done),
            Outcome::OutOfSteps => lines.push(AnswerLine::OutOfSteps),
            Outcome::Rejected => {}
            Outcome::Problem(problem) => problem.write(&mut text),
        }
        lines.extend(self.decoded.clone().map(AnswerLine::Decoded));
        let assertion = |(text, held)| AnswerLine::Assertion { text, held };
        lines.extend(self.assertions.iter().cloned().map(assertion));
        lines.extend(self.rejections.iter().cloned().map(AnswerLine::Rejection));
        lines.extend(self.trace.iter().cloned().map(AnswerLine::Trace));
        lines.extend(self.is_fatal.then_some(AnswerLine::Fatal));
        lines.extend(self.is_unconfined.then_some(AnswerLine::Unconfined));
        lines.iter().for_each(|line| line.write(&mut text));
        text
    }

    pub(super) fn from_text(text: &str) -> Answer {
        let lines = text.lines().filter_map(AnswerLine::read).collect();
        Answer::read(lines, None, &mut 0)
    }
}
