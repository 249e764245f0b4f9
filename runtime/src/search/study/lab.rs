//! Lets an experiment be plain code, although libFuzzer runs each of its inputs in a call of its own.

use crate::search::spot::Spot;
use std::cell::Cell;
use std::pin::Pin;
use std::rc::Rc;
use std::task::{Context, Poll, Waker};

/// One run that an experiment asks for: its input, with other bytes at one spot.
pub struct Trial {
    pub spot: Spot,
    pub bytes: Vec<u8>,
    pub measures_stack: bool,
}

/// It is empty for a run that failed or was not made.
#[derive(Default)]
pub struct Observation {
    /// The counters that were hit, in order.
    pub edges: Vec<u32>,
    pub stack_bytes: usize,
}

impl Observation {
    /// How many of the edges it has not reached.
    pub fn misses(&self, edges: &[u32]) -> usize {
        let is_missed = |edge: &&u32| self.edges.binary_search(edge).is_err();
        edges.iter().filter(is_missed).count()
    }
}

#[derive(Default)]
struct Desk {
    trial: Cell<Option<Trial>>,
    observation: Cell<Observation>,
    is_closed: Cell<bool>,
}

/// What an experiment runs its trials with.
#[derive(Clone, Default)]
pub struct Lab {
    desk: Rc<Desk>,
    spot: Spot,
}

impl Lab {
    pub fn at(&self, spot: &Spot) -> Lab {
        Lab {
            desk: self.desk.clone(),
            spot: spot.clone(),
        }
    }

    pub fn is_closed(&self) -> bool {
        self.desk.is_closed.get()
    }

    pub async fn run(&self, bytes: Vec<u8>) -> Observation {
        self.ask(bytes, false).await
    }

    pub async fn stack_bytes(&self, bytes: Vec<u8>) -> usize {
        self.ask(bytes, true).await.stack_bytes
    }

    async fn ask(&self, bytes: Vec<u8>, measures_stack: bool) -> Observation {
        let mut is_due = self.is_closed();
        self.desk.trial.set(Some(Trial {
            spot: self.spot.clone(),
            bytes,
            measures_stack,
        }));
        let pause = |_: &mut Context| match std::mem::replace(&mut is_due, true) {
            true => Poll::Ready(()),
            false => Poll::Pending,
        };
        std::future::poll_fn(pause).await;
        self.desk.observation.take()
    }
}

pub struct Experiment<T> {
    work: Pin<Box<dyn Future<Output = T>>>,
    desk: Rc<Desk>,
}

pub enum Step<T> {
    Asks(Trial),
    Ends(T),
}

impl<T> Experiment<T> {
    pub fn new<F: Future<Output = T> + 'static>(work: impl FnOnce(Lab) -> F) -> Self {
        let lab = Lab::default();
        Experiment {
            desk: lab.desk.clone(),
            work: Box::pin(work(lab)),
        }
    }

    pub fn observe(&self, observation: Observation) {
        self.desk.observation.set(observation);
    }

    /// It ends at its next step, with what it knows by then.
    pub fn close(&self) {
        self.desk.is_closed.set(true);
    }

    pub fn step(&mut self) -> Step<T> {
        let mut context = Context::from_waker(Waker::noop());
        match self.work.as_mut().poll(&mut context) {
            Poll::Ready(result) => Step::Ends(result),
            Poll::Pending => Step::Asks(self.desk.trial.take().expect("only a trial pauses")),
        }
    }

    /// `target` stands for the code under test.
    #[cfg(test)]
    pub fn finish(mut self, target: impl Fn(&[u8]) -> Observation) -> T {
        loop {
            match self.step() {
                Step::Asks(trial) => self.observe(target(&trial.bytes)),
                Step::Ends(result) => return result,
            }
        }
    }
}
