//! The part of a trace that decides whether one branch can go the other way.

use super::checksums::wide_nodes;
use super::utf8::Resizing;
use crate::model::shared::trace::{MAX_LENGTH, Node, NodeId, Op, Step, StepKind, Trace, ones};
use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

/// The conditions furthest from the branch are left out past this.
const MAX_NODES: usize = 4000;

/// New values, by how far from the end of the input their variables start.
pub type Assignment = BTreeMap<u32, u128>;

/// How far an answer may be from the traced input. Each level allows less than the one before.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Latitude {
    /// The characters that the branch is about, and their neighbours, may change size.
    AnyText,
    /// Each character keeps its size.
    AnyLength,
    /// No length grows by more than one.
    OneLonger,
    /// Addresses stay what they were, and checksums stay right.
    Pinned,
}

pub struct Query {
    /// Operands come before their uses. The first is no node.
    pub nodes: Vec<Node>,
    pub assertions: Vec<(NodeId, bool)>,
    latitude: Latitude,
    /// The positions of the bytes of text that need not keep their part in a character.
    free_bytes: BTreeSet<u32>,
}

impl Query {
    /// `None` if the condition alone is too large.
    pub fn flipping(trace: &Trace, step: usize, latitude: Latitude) -> Option<Query> {
        let target = trace.steps[step].condition;
        let is_wide = wide_nodes(trace);
        let counts = |step: &&Step| match step.kind {
            StepKind::Select => false,
            StepKind::Assumption => true,
            _ if latitude == Latitude::Pinned => true,
            StepKind::Pin => false,
            // A branch on many variables, such as the digits of a number, needs what is known of them.
            StepKind::Branch => !is_wide[step.condition as usize] || is_wide[target as usize],
        };
        let mut steps: Vec<_> = trace.steps[..step].iter().rev().filter(counts).collect();
        steps.sort_by_key(|step| step.kind != StepKind::Assumption);
        let resizing = (latitude == Latitude::AnyText).then(|| Resizing::around(trace, target));
        let trace = resizing.as_ref().map_or(trace, |resizing| &resizing.trace);
        let rules = resizing
            .iter()
            .flat_map(|resizing| resizing.rules.iter().copied());
        let mut earlier: Vec<NodeId> = rules
            .chain(steps.iter().map(|step| step.condition))
            .collect();
        let mut groups = Groups::of(trace, earlier.iter().copied().chain([target]));
        earlier.retain(|condition| groups.root(*condition) == groups.root(target));

        let holds = |condition| trace.node(condition).value == 1;
        let mut needed = BTreeSet::from([0]);
        add_with_operands(trace, target, &mut needed);
        if needed.len() > MAX_NODES {
            return None;
        }
        let mut assertions = vec![(target, !holds(target))];
        for condition in earlier {
            add_with_operands(trace, condition, &mut needed);
            assertions.push((condition, holds(condition)));
            if needed.len() > MAX_NODES {
                break;
            }
        }
        // Numbered afresh, the same question from another run has the same text.
        let ids: Vec<NodeId> = needed.into_iter().collect();
        let new_id = |id: NodeId| ids.partition_point(|other| *other < id) as NodeId;
        Some(Query {
            nodes: ids
                .iter()
                .map(|id| Node {
                    operands: trace.node(*id).operands.map(new_id),
                    ..*trace.node(*id)
                })
                .collect(),
            assertions: assertions
                .into_iter()
                .map(|(id, holds)| (new_id(id), holds))
                .collect(),
            latitude,
            free_bytes: resizing.map(|resizing| resizing.free).unwrap_or_default(),
        })
    }

    pub fn node(&self, id: NodeId) -> &Node {
        &self.nodes[id as usize]
    }

    pub fn all(&self) -> impl Iterator<Item = (NodeId, &Node)> {
        (0..).zip(&self.nodes).skip(1)
    }

    pub fn variables(&self) -> impl Iterator<Item = (NodeId, &Node)> {
        self.all().filter(|(_, node)| node.is_variable())
    }

    pub fn has(&self, op: Op) -> bool {
        self.nodes.iter().any(|node| node.op == op)
    }

    /// What a variable may be, as an unsigned number.
    pub fn range(&self, variable: &Node) -> RangeInclusive<u128> {
        let longest = MAX_LENGTH.max(variable.value);
        match (variable.op, variable.value) {
            (Op::Length, length) if self.latitude >= Latitude::OneLonger => {
                0..=longest.min(length + 1)
            }
            (Op::Length, _) => 0..=longest,
            (Op::TextByte, _) if self.free_bytes.contains(&variable.detail) => 0..=0xf4,
            (Op::TextByte, ..0x80) => 0..=0x7f,
            (Op::TextByte, ..0xc0) => 0x80..=0xbf,
            (Op::TextByte, ..0xe0) => 0xc2..=0xdf,
            (Op::TextByte, ..0xf0) => 0xe0..=0xef,
            (Op::TextByte, _) => 0xf0..=0xf4,
            _ => 0..=ones(variable.width),
        }
    }

    pub fn grows_far(&self, assignment: &Assignment) -> bool {
        let is_far = |node: &Node| {
            assignment
                .get(&node.detail)
                .is_some_and(|length| *length > node.value + 1)
        };
        self.variables()
            .any(|(_, node)| node.op == Op::Length && is_far(node))
    }
}

fn add_with_operands(trace: &Trace, root: NodeId, nodes: &mut BTreeSet<NodeId>) {
    let mut pending = vec![root];
    while let Some(id) = pending.pop() {
        if nodes.insert(id) {
            pending.extend(trace.node(id).operands);
        }
    }
}

/// Conditions that share a variable, even through others, are in one group.
struct Groups(Vec<NodeId>);

impl Groups {
    fn of(trace: &Trace, conditions: impl Iterator<Item = NodeId>) -> Groups {
        let mut groups = Groups((0..trace.nodes.len() as NodeId).collect());
        let mut is_seen = vec![false; trace.nodes.len()];
        let mut pending: Vec<NodeId> = conditions.collect();
        while let Some(id) = pending.pop() {
            if std::mem::replace(&mut is_seen[id as usize], true) {
                continue;
            }
            for operand in trace.node(id).operands {
                if trace.node(operand).op != Op::Constant {
                    let root = groups.root(id);
                    groups.0[root as usize] = groups.root(operand);
                    pending.push(operand);
                }
            }
        }
        groups
    }

    fn root(&mut self, mut id: NodeId) -> NodeId {
        while self.0[id as usize] != id {
            self.0[id as usize] = self.0[self.0[id as usize] as usize];
            id = self.0[id as usize];
        }
        id
    }
}
