//! The entry of a table at an index that depends on the input.

use crate::format::{NodeId, Op};
use crate::graph::Graph;

/// A shorter table is as well spelt entry by entry, which integer arithmetic can say too.
const SHORTEST_LINEAR: usize = 64;

impl Graph {
    pub fn entry(&mut self, table: &[NodeId], index: NodeId) -> Option<NodeId> {
        if self.is_linear(table) {
            return Some(self.linear_entry(table, index));
        }
        let (&last, earlier) = table.split_last()?;
        let mut chosen = last;
        for (at, &entry) in earlier.iter().enumerate().rev() {
            if entry != table[at + 1] {
                let is_up_to_here = self.apply_to(Op::ULess, index, at as u128 + 1);
                chosen = self.choose(is_up_to_here, entry, chosen);
            }
        }
        Some(chosen)
    }

    /// Whether each bit of the index flips the same bits of every entry, as in the table of a CRC.
    fn is_linear(&self, table: &[NodeId]) -> bool {
        let flipped = |at: usize| self[table[at]].value ^ self[table[0]].value;
        table.len() >= SHORTEST_LINEAR
            && table.iter().all(|entry| self.is_constant(*entry))
            && (1..table.len()).all(|at| {
                let lowest_bit = 1 << at.trailing_zeros();
                flipped(at) == flipped(lowest_bit) ^ flipped(at - lowest_bit)
            })
    }

    /// It has a term for each bit of the index, and not for each entry.
    fn linear_entry(&mut self, table: &[NodeId], index: NodeId) -> NodeId {
        let first = table[0];
        let zero = self.constant(0, self[first].width);
        (0..=(table.len() - 1).ilog2() as u8).fold(first, |entry, bit| {
            let is_set = self.extract(index, bit, 1);
            let flipped = self.apply(Op::Xor, table[1 << bit], first);
            let term = self.choose(is_set, flipped, zero);
            self.apply(Op::Xor, entry, term)
        })
    }
}
