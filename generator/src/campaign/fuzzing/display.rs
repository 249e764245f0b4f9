//! The search's progress: one live line on a terminal, and a line now and then elsewhere.

use crate::console::{self, Verbosity};
use crate::model::text::count;
use crate::store::timeline::Point;
use indicatif::{HumanCount, ProgressBar, ProgressStyle};
use std::io::IsTerminal;
use std::time::Duration;

pub struct Display {
    bar: Option<ProgressBar>,
    budget: Duration,
    next_line: Duration,
}

#[derive(Clone, Copy, serde::Serialize, serde::Deserialize)]
pub struct Figures {
    pub elapsed: Duration,
    pub executions: u64,
    pub edges: u64,
    /// Places that look like bugs or suspects. None is confirmed yet.
    pub failing_places: usize,
}

impl Figures {
    pub fn point(&self) -> Point {
        (self.elapsed.as_secs_f64(), self.edges)
    }
}

impl std::fmt::Display for Figures {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let speed =
            HumanCount((self.executions as f64 / self.elapsed.as_secs_f64().max(0.001)) as u64);
        write!(
            f,
            "{speed} runs/s, {} edges covered, {}",
            HumanCount(self.edges),
            count(self.failing_places, "finding")
        )
    }
}

impl Display {
    pub fn new(budget: Duration) -> Display {
        let is_live = std::io::stderr().is_terminal() && console::verbosity() == Verbosity::Normal;
        let style = ProgressStyle::with_template("{prefix:>12.cyan.bold} [{bar:16}] {wide_msg}")
            .expect("the template is valid")
            .progress_chars("=> ");
        let bar = is_live.then(|| {
            ProgressBar::new(budget.as_millis() as u64)
                .with_style(style)
                .with_prefix("Fuzzing")
        });
        Display {
            bar,
            budget,
            next_line: Duration::from_secs(2),
        }
    }

    pub fn update(&mut self, figures: &Figures) {
        let left = self.budget.saturating_sub(figures.elapsed);
        let left = Duration::from_secs(left.as_secs_f64().round() as u64);
        let text = format!("{} left, {figures}", humantime::format_duration(left));
        if let Some(bar) = &self.bar {
            bar.set_position(figures.elapsed.as_millis() as u64);
            bar.set_message(text);
        } else if figures.elapsed >= self.next_line {
            self.next_line +=
                (self.budget / 8).clamp(Duration::from_secs(5), Duration::from_secs(60));
            console::status("Fuzzing", text);
        }
    }

    pub fn warn(&self, text: &str) {
        self.above_bar(|| console::warn(crate::model::text::printable(text)));
    }

    pub fn status(&self, verb: &str, text: &str) {
        self.above_bar(|| console::status(verb, text));
    }

    fn above_bar(&self, print: impl FnOnce()) {
        match &self.bar {
            Some(bar) => bar.suspend(print),
            None => print(),
        }
    }
}

impl Drop for Display {
    fn drop(&mut self) {
        if let Some(bar) = &self.bar {
            bar.finish_and_clear();
        }
    }
}
