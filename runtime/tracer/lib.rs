//! Follows the fields of an input through a run, as expressions.
//!
//! `unitfuzz solve` compiles this as a shared library, and adds calls of these hooks to a target's
//! bitcode. There, each value has a shadow: the node that says how it came from the fields.
// The only callers are the instrumentation and `fuzz_rt`, which pass what the program itself uses.
#![allow(clippy::missing_safety_doc, clippy::too_many_arguments)]

mod bounds;
mod compound;
mod files;
pub mod format;
mod graph;
mod memory;
mod run;
mod simplify;
mod tables;

use format::{Edge, NodeId, Op, Operation, StepKind};
use run::{Run, bytes_at};
use std::cell::Cell;
use std::fs::File;
use std::os::unix::fs::FileExt;
use std::sync::OnceLock;

static FILE: OnceLock<File> = OnceLock::new();

thread_local! {
    /// Null between runs, on other threads, and while a hook works: libc may call back into the target.
    static RUN: Cell<*mut Run> = const { Cell::new(std::ptr::null_mut()) };
}

fn with_run(work: impl FnOnce(&mut Run) -> Option<NodeId>) -> NodeId {
    let pointer = RUN.replace(std::ptr::null_mut());
    // SAFETY: it is from `trace_begin`, and nothing else has it now.
    let Some(run) = (unsafe { pointer.as_mut() }) else {
        return 0;
    };
    let shadow = work(run)
        .filter(|node| !run.graph.is_constant(*node))
        .unwrap_or(0);
    let is_over = run.is_over_budget();
    RUN.set(pointer);
    if is_over {
        unitfuzz_trace_end();
    }
    shadow
}

fn update(work: impl FnOnce(&mut Run)) {
    with_run(|run| {
        work(run);
        None
    });
}

/// Before confinement, which would deny it.
#[unsafe(no_mangle)]
pub extern "C" fn unitfuzz_trace_open() {
    FILE.get_or_init(|| {
        File::create(std::env::var_os(format::FILE_VAR).unwrap_or_default())
            .expect("unitfuzz names a file")
    });
}

#[unsafe(no_mangle)]
pub extern "C" fn unitfuzz_trace_begin() {
    RUN.set(Box::into_raw(Box::new(Run::new())));
}

#[unsafe(no_mangle)]
pub extern "C" fn unitfuzz_trace_harness() {
    update(|run| run.is_in_harness = true);
}

#[unsafe(no_mangle)]
pub extern "C" fn unitfuzz_trace_end() {
    let pointer = RUN.replace(std::ptr::null_mut());
    if pointer.is_null() {
        return;
    }
    if let Some(file) = FILE.get() {
        // SAFETY: it is from `trace_begin`, and nothing else has it now.
        let trace = unsafe { Box::from_raw(pointer) }.into_trace();
        // unitfuzz takes a short file for a run that left no trace.
        let _ = file.write_all_at(&trace.to_bytes(), 0);
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn unitfuzz_number(address: usize, size: usize, position: usize) {
    update(|run| {
        run.variable(
            Op::Number,
            unsafe { bytes_at(address, size) },
            position as u32,
        )
    });
}

#[unsafe(no_mangle)]
pub extern "C" fn unitfuzz_length(length: &mut usize, position: usize) {
    // SAFETY: these are the bytes of `length`.
    update(|run| {
        run.variable(
            Op::Length,
            unsafe { bytes_at(&raw const *length as usize, 8) },
            position as u32,
        )
    });
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn unitfuzz_bytes(
    address: usize,
    size: usize,
    position: usize,
    is_text: bool,
) {
    let op = if is_text { Op::TextByte } else { Op::Number };
    let bytes = unsafe { bytes_at(address, size) }.chunks(1).enumerate();
    update(|run| {
        for (index, byte) in bytes {
            run.variable(op, byte, (position - index) as u32);
        }
    });
}

#[unsafe(no_mangle)]
pub extern "C" fn unitfuzz_assume(truth: &u8) {
    update(|run| {
        let byte = run.memory.read(std::slice::from_ref(truth), &mut run.graph);
        let condition = run.graph.extract(byte, 0, 1);
        run.note(StepKind::Assumption, condition, Edge::default(), 0);
    });
}

/// For one or two operands of up to 64 bits, which compiles far faster than the general hook.
#[unsafe(no_mangle)]
pub extern "C" fn unitfuzz_operate(
    code: u32,
    shadow_a: NodeId,
    a: u64,
    shadow_b: NodeId,
    b: u64,
    result: u64,
) -> NodeId {
    unitfuzz_operate_wide(
        code,
        shadow_a,
        a.into(),
        shadow_b,
        b.into(),
        0,
        0,
        result.into(),
    )
}

#[unsafe(no_mangle)]
pub extern "C" fn unitfuzz_operate_wide(
    code: u32,
    shadow_a: NodeId,
    a: u128,
    shadow_b: NodeId,
    b: u128,
    shadow_c: NodeId,
    c: u128,
    result: u128,
) -> NodeId {
    if shadow_a | shadow_b | shadow_c == 0 {
        return 0;
    }
    with_run(|run| run.operate(code, [shadow_a, shadow_b, shadow_c], [a, b, c], result))
}

#[unsafe(no_mangle)]
pub extern "C" fn unitfuzz_select(
    width: u32,
    shadow: NodeId,
    holds: u64,
    shadow_a: NodeId,
    a: u64,
    shadow_b: NodeId,
    b: u64,
) -> NodeId {
    let code = Operation::Plain(Op::IfThenElse).pack(width as u8, width as u8);
    let result = if holds == 1 { a } else { b };
    unitfuzz_operate_wide(
        code,
        shadow,
        holds.into(),
        shadow_a,
        a.into(),
        shadow_b,
        b.into(),
        result.into(),
    )
}

#[unsafe(no_mangle)]
pub extern "C" fn unitfuzz_branch(edge: u32, shadow: NodeId, holds: u64, is_select: u32) {
    let kind = if is_select == 1 {
        StepKind::Select
    } else {
        StepKind::Branch
    };
    update(|run| run.branch(kind, Edge(edge | holds as u32), shadow));
}

/// `result` is `base + index * stride` and some constant.
#[unsafe(no_mangle)]
pub extern "C" fn unitfuzz_address(
    base_shadow: NodeId,
    base: u64,
    index_shadow: NodeId,
    index: u64,
    stride: u64,
    result: u64,
) -> NodeId {
    if base_shadow | index_shadow == 0 {
        return 0;
    }
    with_run(|Run { graph, .. }| {
        let base = graph.operand(base_shadow, base.into(), 64);
        let index = graph.operand(index_shadow, index.into(), 64);
        let offset = graph.apply_to(Op::Mul, index, stride.into());
        let sum = graph.apply(Op::Add, base, offset);
        Some(graph.apply_to(
            Op::Add,
            sum,
            u128::from(result).wrapping_sub(graph[sum].value),
        ))
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn unitfuzz_load(
    address_shadow: NodeId,
    address: usize,
    size: usize,
) -> NodeId {
    with_run(|run| run.load(unsafe { bytes_at(address, size) }, address_shadow))
}

#[unsafe(no_mangle)]
pub extern "C" fn unitfuzz_store(
    address_shadow: NodeId,
    address: usize,
    size: usize,
    shadow: NodeId,
) {
    update(|run| {
        run.pin(address_shadow, address);
        if shadow == 0 {
            run.memory.clear(address, size)
        } else {
            run.memory.write(address, size, shadow)
        }
    });
}

#[unsafe(no_mangle)]
pub extern "C" fn unitfuzz_copy(
    to_shadow: NodeId,
    to: usize,
    from_shadow: NodeId,
    from: usize,
    size_shadow: NodeId,
    size: usize,
) {
    update(|run| {
        run.pin(to_shadow, to);
        run.pin(from_shadow, from);
        run.pin(size_shadow, size);
        run.memory.copy(to, from, size);
    });
}

/// After `realloc`.
#[unsafe(no_mangle)]
pub extern "C" fn unitfuzz_move(to: usize, from: usize, size: usize) {
    update(|run| {
        run.memory
            .copy(to, from, if to == from || to == 0 { 0 } else { size })
    });
}

#[unsafe(no_mangle)]
pub extern "C" fn unitfuzz_fill(address: usize, size: usize, byte_shadow: NodeId) {
    update(|run| {
        run.memory.clear(address, size);
        let symbolic = if byte_shadow == 0 { 0 } else { size.min(4096) };
        for address in address..address + symbolic {
            run.memory.write(address, 1, byte_shadow);
        }
    });
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn unitfuzz_compare(
    left_shadow: NodeId,
    left: usize,
    right_shadow: NodeId,
    right: usize,
    size_shadow: NodeId,
    size: usize,
) -> NodeId {
    with_run(|run| {
        run.pin(left_shadow, left);
        run.pin(right_shadow, right);
        run.pin(size_shadow, size);
        unsafe { run.compare(bytes_at(left, size), bytes_at(right, size)) }
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn unitfuzz_unmodelled(shadow: NodeId) {
    if shadow != 0 {
        update(|run| run.concretised += 1);
    }
}

/// After a `read` or a `write`, with what that has returned.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn unitfuzz_transfer(
    descriptor: i32,
    buffer: usize,
    result: isize,
    is_read: u32,
) {
    let size @ 1.. = result.max(0) as usize else {
        return;
    };
    update(|run| {
        // SAFETY: the call has just used it.
        match unsafe { run.files.address(descriptor, size) } {
            Some(in_file) if is_read != 0 => run.memory.copy(buffer, in_file, size),
            Some(in_file) => run.memory.copy(in_file, buffer, size),
            None => {}
        }
    });
}
