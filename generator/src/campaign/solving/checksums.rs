//! A checksum ties every byte to every other, which no query can hold. So a branch is turned without it,
//! and it is then mended with the few bytes that store it.

use crate::model::shared::trace::{Node, NodeId, Op, StepKind, Trace};
use std::collections::{BTreeMap, HashSet};

/// A condition on so many variables is taken for a checksum.
const MANY_VARIABLES: u32 = 10;

/// For each node, whether it depends on many variables.
pub fn wide_nodes(trace: &Trace) -> Vec<bool> {
    // Variables that are far apart may share a bit, which only lowers a count.
    let mut variables: Vec<u128> = Vec::with_capacity(trace.nodes.len());
    for node in &trace.nodes {
        let own = u128::from(node.is_variable()) << (node.detail % u128::BITS);
        let operands = node.operands[..node.op.arity()].iter();
        variables.push(operands.fold(own, |all, id| all | variables[*id as usize]));
    }
    Vec::from_iter(
        variables
            .iter()
            .map(|own| own.count_ones() >= MANY_VARIABLES),
    )
}

/// The first step at which `taken` leaves the path that `planned` has before `step`.
pub fn departure(planned: &Trace, step: usize, taken: &Trace) -> Option<usize> {
    let path: HashSet<_> = planned.steps[..step]
        .iter()
        .filter(|step| step.kind == StepKind::Branch)
        .map(|step| (step.edge, step.visit))
        .collect();
    taken.steps.iter().position(|step| {
        step.kind == StepKind::Branch && path.contains(&(step.edge.opposite(), step.visit))
    })
}

/// The trace up to a step, with all but `count` variables held at their values. Those that stay free are the
/// least mixed into its condition, and not among the positions in `held`.
pub fn narrowed(trace: &Trace, step: usize, count: usize, held: &HashSet<u32>) -> Trace {
    let mut variables = longest_paths(trace, trace.steps[step].condition);
    variables.retain(|(_, id)| {
        let node = trace.node(*id);
        matches!(node.op, Op::Number | Op::TextByte) && !held.contains(&node.detail)
    });
    variables.sort();
    let mut is_free = vec![false; trace.nodes.len()];
    for (_, id) in variables.into_iter().take(count) {
        is_free[id as usize] = true;
    }
    let mut nodes = trace.nodes.clone();
    for (id, node) in nodes.iter_mut().enumerate().skip(1) {
        is_free[id] |= node.operands.iter().any(|own| is_free[*own as usize]);
        if !is_free[id] {
            *node = Node {
                op: Op::Constant,
                detail: 0,
                operands: [0; 3],
                ..*node
            };
        }
    }
    Trace {
        nodes,
        steps: trace.steps[..=step].to_vec(),
        ..Trace::default()
    }
}

/// Each node that `root` depends on, after the most operations that lie between them.
fn longest_paths(trace: &Trace, root: NodeId) -> Vec<(u32, NodeId)> {
    let mut pending = BTreeMap::from([(root, 0)]);
    let mut paths = Vec::new();
    // Uses come after their operands, so the last node has no longer path to wait for.
    while let Some((id, length)) = pending.pop_last() {
        paths.push((length, id));
        let node = trace.node(id);
        for operand in &node.operands[..node.op.arity()] {
            let longest = pending.entry(*operand).or_default();
            *longest = (length + 1).max(*longest);
        }
    }
    paths
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::shared::trace::{Edge, Step};

    /// Compares the byte at position 0 with the sum of those at 1 to 12, of which the last is added last.
    fn sum_against_stored() -> Trace {
        let mut trace = Trace::default();
        let mut add = |op, detail, [a, b]: [NodeId; 2]| {
            trace.nodes.push(Node {
                op,
                width: 8,
                detail,
                operands: [a, b, 0],
                value: 0,
            });
            trace.nodes.len() as NodeId - 1
        };
        add(Op::Constant, 0, [0, 0]);
        let stored = add(Op::Number, 0, [0, 0]);
        let mut sum = add(Op::Constant, 0, [0, 0]);
        for position in 1..=12 {
            let byte = add(Op::Number, position, [0, 0]);
            sum = add(Op::Add, 0, [sum, byte]);
        }
        let condition = add(Op::Equal, 0, [sum, stored]);
        trace.steps.push(Step {
            kind: StepKind::Branch,
            condition,
            edge: Edge::default(),
            visit: 0,
        });
        trace
    }

    #[test]
    fn a_checksum_is_wide_and_is_mended_with_what_stores_it() {
        let trace = sum_against_stored();
        let wide = wide_nodes(&trace);
        assert_eq!((wide[4], wide[wide.len() - 1]), (false, true));

        let free = |count, held: &[u32]| {
            let narrow = narrowed(&trace, 0, count, &held.iter().copied().collect());
            let variables = narrow.nodes.iter().filter(|node| node.is_variable());
            Vec::from_iter(variables.map(|node| node.detail))
        };
        assert_eq!(free(1, &[]), [0]);
        assert_eq!(free(3, &[12]), [0, 10, 11]);
    }
}
