//! Whether the mutants that comparisons suggest find edges as often as the others do. In an
//! interpreter they seldom do, and would take most of the time.

/// After so many runs, those before count half.
const MEMORY: u64 = 16_384;

#[derive(Clone, Copy, Default)]
pub enum Origin {
    #[default]
    Mutation,
    Suggestion,
}

#[derive(Clone, Copy, Default)]
struct Tally {
    runs: u64,
    finds: u64,
}

#[derive(Default)]
pub struct Payoff {
    /// By `Origin`.
    tallies: [Tally; 2],
    latest: Origin,
}

impl Payoff {
    pub fn count_run(&mut self, origin: Origin) {
        self.latest = origin;
        self.tallies[origin as usize].runs += 1;
        if self.tallies.iter().map(|own| own.runs).sum::<u64>() > MEMORY {
            for tally in &mut self.tallies {
                tally.runs /= 2;
                tally.finds /= 2;
            }
        }
    }

    /// The latest run has found an edge.
    pub fn count_find(&mut self) {
        self.tallies[self.latest as usize].finds += 1;
    }

    pub fn do_suggestions_pay(&self) -> bool {
        let [mutated, suggested] = self.tallies;
        suggested.finds * mutated.runs >= mutated.finds * suggested.runs
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn suggestions_pay_unless_mutation_has_lately_done_better() {
        let mut payoff = Payoff::default();
        let mut pays_after = |origin, runs, finds| {
            (0..runs).for_each(|_| payoff.count_run(origin));
            (0..finds).for_each(|_| payoff.count_find());
            payoff.do_suggestions_pay()
        };
        assert!(pays_after(Origin::Mutation, 1000, 20));
        assert!(pays_after(Origin::Suggestion, 100, 3));
        assert!(!pays_after(Origin::Suggestion, 100, 0));
        assert!(pays_after(Origin::Mutation, 4 * MEMORY, 0));
    }
}
