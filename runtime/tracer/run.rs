//! The state of one traced run, and its budgets.

use crate::files::Files;
use crate::format::{Edge, Node, NodeId, Op, Operation, Step, StepKind, Trace};
use crate::graph::Graph;
use crate::memory::{self, Memory};
use std::collections::HashSet;

const MAX_NODES: usize = 200_000;
const MAX_STEPS: usize = 10_000;
const MAX_BRANCHES: usize = 2_000_000;
/// Later turns of a loop add no conditions.
const MAX_VISITS: u32 = 256;
const MAX_TABLE_ENTRIES: u128 = 256;
const MAX_COMPARED: usize = 256;

pub struct Run {
    pub graph: Graph,
    pub memory: Memory,
    pub files: Files,
    /// Decoding is over, so branches count.
    pub is_in_harness: bool,
    pub concretised: u32,
    steps: Vec<Step>,
    decided: HashSet<NodeId>,
    /// How often each edge was taken.
    counts: Vec<u32>,
    edges: Vec<Edge>,
    branches: usize,
}

/// # Safety
/// The program reads these bytes, or may.
pub unsafe fn bytes_at<'a>(address: usize, size: usize) -> &'a [u8] {
    // SAFETY: the caller's.
    unsafe { std::slice::from_raw_parts(address as *const u8, size) }
}

impl Run {
    pub fn new() -> Run {
        Run {
            graph: Graph::new(),
            memory: Memory::default(),
            files: Files::default(),
            is_in_harness: false,
            concretised: 0,
            steps: Vec::new(),
            decided: HashSet::new(),
            counts: Vec::new(),
            edges: Vec::new(),
            branches: 0,
        }
    }

    pub fn is_over_budget(&self) -> bool {
        self.graph.nodes.len() > MAX_NODES
            || self.steps.len() > MAX_STEPS
            || self.branches > MAX_BRANCHES
    }

    pub fn into_trace(self) -> Trace {
        Trace {
            nodes: self.graph.nodes,
            steps: self.steps,
            edges: self.edges,
            concretised: self.concretised,
        }
    }

    pub fn variable(&mut self, op: Op, bytes: &[u8], position: u32) {
        let width = 8 * bytes.len() as u8;
        let value = memory::number(bytes);
        let node = self.graph.insert(Node {
            op,
            width,
            detail: position,
            operands: [0; 3],
            value,
        });
        self.memory
            .write(bytes.as_ptr() as usize, bytes.len(), node);
    }

    /// `result` is what the machine computed.
    pub fn operate(
        &mut self,
        packed: u32,
        shadows: [NodeId; 3],
        values: [u128; 3],
        result: u128,
    ) -> Option<NodeId> {
        let (operation, from, to) = Operation::unpack(packed)?;
        let is_choice = matches!(operation, Operation::Plain(Op::IfThenElse));
        let width = |index: usize| if is_choice && index == 0 { 1 } else { from };
        let mut operands = [0, 1, 2].map(|index| {
            self.graph
                .operand(shadows[index], values[index], width(index))
        });
        let node = match operation {
            Operation::Plain(op) => {
                operands[op.arity()..].fill(0);
                self.graph.make(op, operands, result, to)
            }
            Operation::Compound(compound) => self.graph.compound(compound, operands, to),
            Operation::FloatComparison(predicate) => {
                self.graph
                    .compare_floats(predicate, operands[0], operands[1])
            }
        };
        Some(node)
    }

    pub fn note(&mut self, kind: StepKind, condition: NodeId, edge: Edge, visit: u32) {
        if self.graph.is_constant(condition) || self.decided.contains(&condition) {
            return;
        }
        if visit >= MAX_VISITS {
            self.concretised += 1;
            return;
        }
        self.steps.push(Step {
            kind,
            condition,
            edge,
            visit,
        });
        if kind != StepKind::Select {
            self.decided.insert(condition);
        }
        if matches!(kind, StepKind::Branch | StepKind::Assumption) {
            self.graph.learn(condition);
        }
    }

    pub fn branch(&mut self, kind: StepKind, edge: Edge, shadow: NodeId) {
        if !self.is_in_harness {
            return;
        }
        let index = edge.0 as usize;
        if self.counts.len() <= index | 1 {
            self.counts.resize((index | 1) + 1, 0);
        }
        let visit = self.counts[index] + self.counts[index ^ 1];
        if self.counts[index] == 0 {
            self.edges.push(edge);
        }
        self.counts[index] += 1;
        self.branches += 1;
        if shadow != 0 {
            let condition = self.graph.operand(shadow, index as u128 & 1, 1);
            self.note(kind, condition, edge, visit);
        }
    }

    pub fn pin(&mut self, shadow: NodeId, value: usize) {
        if shadow != 0 && self.is_in_harness {
            let node = self.graph.operand(shadow, value as u128, 64);
            let condition = self.graph.apply_to(Op::Equal, node, value as u128);
            let before = self.steps.len();
            self.note(StepKind::Pin, condition, Edge::default(), 0);
            self.concretised += (self.steps.len() - before) as u32;
        }
    }

    pub fn load(&mut self, bytes: &[u8], address_shadow: NodeId) -> Option<NodeId> {
        let address = bytes.as_ptr() as usize;
        if address_shadow != 0 && bytes.len() <= 16 {
            let node = self.graph.operand(address_shadow, address as u128, 64);
            if let Some(entry) = self.look_up(node, bytes.len()) {
                return Some(entry);
            }
        }
        self.pin(address_shadow, address);
        if self.memory.is_blank(address, bytes.len()) {
            return None;
        }
        self.concretised += u32::from(bytes.len() > 16);
        (bytes.len() <= 16).then(|| self.memory.read(bytes, &mut self.graph))
    }

    /// A load from a small table, as a choice among its entries.
    fn look_up(&mut self, address: NodeId, size: usize) -> Option<NodeId> {
        let graph = &mut self.graph;
        let (offset, start) = graph.split_sum(address);
        let (index, stride) = match graph[offset?] {
            Node {
                op: Op::Mul,
                operands: [index, stride, _],
                ..
            } if graph.is_constant(stride) => (index, graph[stride].value as usize),
            _ => (offset?, 1),
        };
        // A buffer whose length is a variable has no more bytes than it has now.
        let is_fixed = !graph.facts[index as usize].depends_on_length;
        if !is_fixed
            || graph.most(index) >= MAX_TABLE_ENTRIES
            || stride > 64
            || graph.nodes.len() > MAX_NODES / 2
        {
            return None;
        }
        let table = Vec::from_iter((0..=graph.most(index) as usize).map(|at| {
            // SAFETY: the program's checks let the index be any of these.
            let bytes = unsafe { bytes_at(start as usize + at * stride, size) };
            self.memory.read(bytes, graph)
        }));
        graph.entry(&table, index)
    }

    pub fn compare(&mut self, left: &[u8], right: &[u8]) -> Option<NodeId> {
        if [left, right]
            .iter()
            .all(|side| self.memory.is_blank(side.as_ptr() as usize, side.len()))
        {
            return None;
        }
        self.concretised += u32::from(left.len() > MAX_COMPARED);
        let pair =
            |at: usize| [left, right].map(|side| self.memory.read(&side[at..=at], &mut self.graph));
        let pairs: Vec<_> = (0..left.len().min(MAX_COMPARED)).map(pair).collect();
        Some(self.graph.compare_bytes(&pairs))
    }
}
