//! Experiments on the text and bytes of an input that has reached new edges.

mod lab;
pub mod lengths;
mod nesting;
pub mod outline;

pub use lab::{Observation, Step};
pub use nesting::Descent;

use super::options::Techniques;
use super::spot::Spot;
use super::tokens::is_textual;
use crate::wire::{Layout, Value};
use lab::{Experiment, Lab};
use lengths::Length;
use nesting::Nest;
use outline::Outline;
use std::cell::RefCell;
use std::cmp::Reverse;
use std::collections::HashSet;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::rc::Rc;
use std::time::{Duration, Instant};

const MOST_SPOTS: usize = 3;
const LONGEST_TEXT: usize = 4096;
const MOST_TRIALS: u32 = 800;
const LONGEST_STUDY: Duration = Duration::from_millis(60);

/// What was found out about one spot.
pub struct Lesson {
    pub spot: Spot,
    pub bytes: Vec<u8>,
    /// How many edges the input loses without these bytes.
    pub worth: usize,
    pub outline: Option<Outline>,
    pub lengths: Vec<Length>,
    pub descents: Vec<Descent>,
}

/// The hashes of the nests that were tried, each with its case and route.
pub type TriedNests = Rc<RefCell<HashSet<u64>>>;

/// The input that is studied.
pub struct Subject<'a> {
    pub case: usize,
    pub fields: &'a [Layout],
    pub values: &'a [Value],
    pub new_edges: Vec<u32>,
}

pub struct Study {
    experiment: Experiment<Vec<Lesson>>,
    trials: u32,
    started: Instant,
}

struct Plan {
    case: usize,
    new_edges: Vec<u32>,
    techniques: Techniques,
    tried: TriedNests,
}

impl Study {
    /// `None` if the input has nothing to study.
    pub fn of(subject: Subject, techniques: Techniques, tried: TriedNests) -> Option<Study> {
        let is_free = |(spot, bytes): &(Spot, &[u8])| {
            subject.fields[spot.field()].limit.is_none()
                && (1..=LONGEST_TEXT).contains(&bytes.len())
        };
        let spots = Spot::all(subject.fields, subject.values)
            .into_iter()
            .filter(is_free);
        let mut spots = Vec::from_iter(spots.map(|(spot, bytes)| (spot, bytes.to_vec())));
        spots.sort_by_key(|(_, bytes)| Reverse(bytes.len()));
        spots.truncate(MOST_SPOTS);
        let plan = Plan {
            case: subject.case,
            new_edges: subject.new_edges,
            techniques,
            tried,
        };
        (!spots.is_empty()).then(|| Study {
            experiment: Experiment::new(|lab| plan.carry_out(lab, spots)),
            trials: 0,
            started: Instant::now(),
        })
    }

    pub fn observe(&self, observation: Observation) {
        self.experiment.observe(observation);
    }

    pub fn step(&mut self) -> Step<Vec<Lesson>> {
        self.trials += 1;
        if self.trials > MOST_TRIALS || self.started.elapsed() > LONGEST_STUDY {
            self.experiment.close();
        }
        self.experiment.step()
    }
}

impl Plan {
    async fn carry_out(mut self, lab: Lab, spots: Vec<(Spot, Vec<u8>)>) -> Vec<Lesson> {
        let (first, bytes) = &spots[0];
        let usual = lab.at(first).run(bytes.clone()).await;
        // Some edges come only once in a process.
        self.new_edges.retain(|edge| usual.misses(&[*edge]) == 0);
        let mut lessons = Vec::new();
        for (spot, bytes) in spots {
            let lab = lab.at(&spot);
            let without = lab.run(Vec::new()).await;
            if without.misses(&self.new_edges) > 0 && !lab.is_closed() {
                let mut lesson = Lesson {
                    spot,
                    bytes,
                    worth: without.misses(&usual.edges),
                    outline: None,
                    lengths: Vec::new(),
                    descents: Vec::new(),
                };
                self.learn(&lab, &mut lesson, &usual.edges).await;
                lessons.push(lesson);
            }
        }
        lessons
    }

    async fn learn(&self, lab: &Lab, lesson: &mut Lesson, edges: &[u32]) {
        let Lesson { spot, bytes, .. } = &*lesson;
        let is_text = spot.is_text || is_textual(bytes);
        if self.techniques.depth {
            let is_new = |nest: &Nest| {
                let mut hasher = DefaultHasher::new();
                (self.case, &spot.route, nest.in_context(bytes)).hash(&mut hasher);
                self.tried.borrow_mut().insert(hasher.finish())
            };
            lesson.descents = nesting::find(lab, bytes, is_text, is_new).await;
        }
        if self.techniques.lengths {
            lesson.lengths = lengths::find(lab, &lesson.bytes, is_text, edges).await;
        }
        if self.techniques.outlines && is_text {
            lesson.outline = Some(outline::find(lab, &lesson.bytes, &self.new_edges).await);
        }
    }
}
