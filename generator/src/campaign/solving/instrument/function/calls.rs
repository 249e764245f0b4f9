//! Shadows across calls: through the slots for code that is instrumented, and by a model for the rest.

use super::Function;
use crate::campaign::solving::instrument::llvm::{FloatOp, Instruction, Value};
use crate::campaign::solving::instrument::operations;
use crate::model::shared::trace::{Op, Operation};

impl<'m> Function<'_, 'm> {
    pub(super) fn send(&mut self, values: &[Value<'m>]) {
        let shadows = values.iter().flat_map(|value| self.shadows_of(*value));
        for (shadow, slot) in shadows.zip(&self.hooks.slots) {
            self.hooks.builder.store(shadow, *slot);
        }
    }

    pub(super) fn receive(&mut self, values: &[Value<'m>]) {
        let mut slots = self.hooks.slots.clone().into_iter();
        for &value in values {
            let mut shadows = self.shadows_of(value);
            for (shadow, slot) in shadows.iter_mut().zip(&mut slots) {
                *shadow = self.hooks.builder.load(slot);
            }
            self.set(value, shadows);
        }
    }

    pub(super) fn call(&mut self, call: Instruction<'m>, arguments: &[Value<'m>]) {
        let callee = call.callee();
        // The runtime has a `write` of its own, which hands over to libc's.
        if callee.is_declaration() || callee.is_inline_assembly() || callee.name() == "write" {
            self.position_after(call);
            let shadows = self.model(&callee.name(), call.value(), arguments);
            self.set(call.value(), shadows);
        } else {
            self.send(arguments);
            self.position_after(call);
            self.receive(&[call.value()]);
        }
    }

    fn model(&mut self, name: &str, call: Value<'m>, arguments: &[Value<'m>]) -> Vec<Value<'m>> {
        let intrinsic = name
            .strip_prefix("llvm.")
            .and_then(|rest| rest.split('.').next());
        let with_shadows =
            |values: [Value<'m>; 3]| values.map(|value| self.with_shadow(value, 64)).concat();
        match (intrinsic.unwrap_or(name), arguments) {
            ("memcpy" | "memmove", &[to, from, size, ..]) => {
                let arguments = with_shadows([to, from, size]);
                self.hooks.tell(c"unitfuzz_copy", &arguments);
            }
            ("realloc", &[from, size]) => {
                let arguments = [call, from, size].map(|value| self.bits(value, 64));
                self.hooks.tell(c"unitfuzz_move", &arguments);
            }
            ("memset", &[to, byte, size, ..]) => self.fill(to, size, self.shadow(byte)),
            // rustc's allocator asks for so many elements of one byte.
            ("calloc", &[size, _]) => self.fill(call, size, self.hooks.concrete),
            ("memcmp" | "bcmp", &[left, right, size]) => {
                let arguments = with_shadows([left, right, size]);
                return vec![self.hooks.ask(c"unitfuzz_compare", &arguments)];
            }
            (name @ ("read" | "write"), &[descriptor, buffer, _]) => {
                let is_read = self.hooks.builder.number((name == "read").into(), 32);
                let arguments = [
                    self.bits(descriptor, 32),
                    self.bits(buffer, 64),
                    self.bits(call, 64),
                    is_read,
                ];
                self.hooks.tell(c"unitfuzz_transfer", &arguments);
            }
            ("powi", &[base, exponent]) => {
                return match exponent.as_integer() {
                    Some(exponent) => self.power(base, exponent),
                    None => self.unmodelled(arguments),
                };
            }
            ("expect", &[value, ..]) => return self.shadows_of(value),
            ("assume" | "lifetime" | "is" | "malloc" | "posix_memalign", _) => {}
            (name, _) if name.starts_with("unitfuzz_") => {}
            _ => {
                let is_checked = name.contains(".with.overflow");
                return self.compute(intrinsic.unwrap_or_default(), is_checked, call, arguments);
            }
        }
        Vec::new()
    }

    fn fill(&mut self, start: Value<'m>, size: Value<'m>, shadow: Value<'m>) {
        let arguments = [self.bits(start, 64), self.bits(size, 64), shadow];
        self.hooks.tell(c"unitfuzz_fill", &arguments);
    }

    /// By squaring, in the order that the compiler's own routine has, so that it rounds alike.
    fn power(&mut self, base: Value<'m>, exponent: i64) -> Vec<Value<'m>> {
        let one = self.hooks.builder.float(1.0, base.ty());
        let mut product = None;
        let mut square = base;
        let mut rest = exponent.unsigned_abs();
        while rest != 0 {
            if rest & 1 == 1 {
                product = Some(match product {
                    Some(product) => self.traced(FloatOp::Multiply, product, square),
                    None => square,
                });
            }
            rest /= 2;
            if rest != 0 {
                square = self.traced(FloatOp::Multiply, square, square);
            }
        }
        let mut power = product.unwrap_or(one);
        if exponent < 0 {
            power = self.traced(FloatOp::Divide, one, power);
        }
        self.shadows_of(power)
    }

    /// Builds an operation together with its shadow.
    fn traced(&mut self, op: FloatOp, left: Value<'m>, right: Value<'m>) -> Value<'m> {
        let result = self.hooks.builder.float_op(op, left, right);
        let op = match op {
            FloatOp::Multiply => Op::FMul,
            FloatOp::Divide => Op::FDiv,
        };
        let shadow = self.operate(Operation::Plain(op), &[left, right], result);
        self.set(result, vec![shadow]);
        result
    }

    fn compute(
        &mut self,
        intrinsic: &str,
        is_checked: bool,
        call: Value<'m>,
        arguments: &[Value<'m>],
    ) -> Vec<Value<'m>> {
        if is_checked && let Some(ops) = operations::of_checked(intrinsic) {
            let shadow_of_field = |(op, index)| {
                let field = self.hooks.builder.field(call, index);
                self.operate(Operation::Plain(op), arguments, field)
            };
            return ops.into_iter().zip(0..).map(shadow_of_field).collect();
        }
        match operations::of_intrinsic(intrinsic) {
            Some((operation, count)) => vec![self.operate(operation, &arguments[..count], call)],
            None => self.unmodelled(arguments),
        }
    }
}
