//! When fuzzing gives way to the solver, and for how long.

use std::time::Duration;

/// Few targets build for the solver in less.
const SHORTEST_BUILD: Duration = Duration::from_secs(20);
/// Builds get one part in so many of all workers' time.
const BUILDING_DIVISOR: u32 = 5;

pub struct Stall {
    budget: Duration,
    left_for_building: Duration,
    edges: u64,
    /// When the edges last grew, or the solver last ended.
    since: Duration,
    /// It doubles each time that the solver brings nothing.
    patience: Duration,
}

impl Stall {
    pub fn new(budget: Duration, workers: usize) -> Stall {
        Stall {
            budget,
            left_for_building: (budget / BUILDING_DIVISOR).saturating_mul(workers as u32),
            edges: 0,
            since: Duration::ZERO,
            patience: Stall::least_patience(budget),
        }
    }

    fn least_patience(budget: Duration) -> Duration {
        (budget / 20).clamp(Duration::from_millis(500), Duration::from_secs(60))
    }

    /// The solver's time, if it is its turn.
    pub fn solver_time(&mut self, elapsed: Duration, edges: u64) -> Option<Duration> {
        // A trickle of one edge in a hundred is a stall too.
        if edges > self.edges + self.edges / 100 {
            self.edges = edges;
            self.since = elapsed;
        }
        let turn = (self.budget / 10).clamp(Duration::from_secs(2), Duration::from_secs(60));
        let time = turn.min(self.time_left(elapsed));
        (elapsed > self.since + self.patience && !time.is_zero()).then_some(time)
    }

    /// For the solver. Fuzzing needs the end, to go on from what that has found.
    pub fn time_left(&self, elapsed: Duration) -> Duration {
        self.budget.saturating_sub(elapsed + self.budget / 20)
    }

    /// How long a build may take, if one is still worth starting.
    pub fn time_to_build(&self, elapsed: Duration) -> Option<Duration> {
        let limit = self.left_for_building.min(self.time_left(elapsed) / 2);
        (limit >= SHORTEST_BUILD).then_some(limit)
    }

    pub fn build_took(&mut self, time: Duration) {
        self.left_for_building = self.left_for_building.saturating_sub(time);
    }

    pub fn solver_ended(&mut self, elapsed: Duration, has_helped: bool) {
        self.since = elapsed;
        self.patience = if has_helped {
            Stall::least_patience(self.budget).max(self.budget / 10)
        } else {
            self.patience * 2
        };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const fn seconds(count: u64) -> Duration {
        Duration::from_secs(count)
    }

    #[test]
    fn the_solver_waits_for_a_stall_and_twice_as_long_after_a_failure() {
        let mut stall = Stall::new(seconds(100), 1);
        assert_eq!(stall.solver_time(seconds(10), 1000), None);
        assert_eq!(stall.solver_time(seconds(16), 1005), Some(seconds(10)));
        stall.solver_ended(seconds(26), false);
        assert_eq!(stall.solver_time(seconds(35), 1005), None);
        assert_eq!(stall.solver_time(seconds(92), 1005), Some(seconds(3)));
    }

    #[test]
    fn builds_get_a_fifth_of_the_time_and_none_of_a_short_search() {
        let limit = |stall: &Stall| stall.time_to_build(seconds(7));
        assert_eq!(limit(&Stall::new(seconds(30), 8)), None);
        assert_eq!(limit(&Stall::new(seconds(60), 1)), None);
        let mut stall = Stall::new(seconds(60), 2);
        assert_eq!(limit(&stall), Some(seconds(24)));
        stall.build_took(seconds(10));
        assert_eq!(limit(&stall), None);
    }
}
