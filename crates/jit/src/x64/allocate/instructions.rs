//! Gives one instruction its registers: first for what it reads, then for what it writes early, and last for its result.

use super::distances::NEVER;
use super::*;

impl Allocator<'_> {
    pub(super) fn instruction(&mut self, inst: usize) {
        let range = self.input.operands_of(inst);
        let operands = || range.clone().zip(&self.input.operands[range.clone()]);
        // The registers that it reads, and those that it writes before it has read them all.
        let mut read = 0;
        let mut written = 0;
        for (at, &operand) in operands() {
            match operand {
                Operand::Clobber => self.evict_all(self.taken),
                Operand::UseFixed(value, number) => {
                    let register = Register(number);
                    self.evict_all(register.bit());
                    self.copy(self.place(value), register);
                    self.places[at] = Place::Register(register);
                    written |= register.bit();
                }
                _ => {}
            }
        }
        for value in operands().filter_map(|operand| operand.1.used()) {
            read |= self.registers[value].map_or(0, Register::bit);
        }
        for (_, &operand) in operands() {
            if let Operand::Use(value) = operand
                && self.registers[value].is_none()
            {
                let register = self.vacate(self.class(value), Some(value), read | written);
                self.copy(Place::Slot(value), register);
                self.hold(
                    register,
                    Held {
                        value,
                        is_stored: true,
                    },
                );
                read |= register.bit();
            }
        }
        let mut result = None;
        for (at, &operand) in operands() {
            if let Some(value) = operand.used() {
                self.next_uses[value] = self.distances.after[at][0];
            }
        }
        for (at, &operand) in operands() {
            let register = match operand {
                Operand::Use(value) | Operand::UseAnywhere(value) => {
                    self.places[at] = self.place(value);
                    continue;
                }
                Operand::Temporary(class) => self.vacate(class, None, read | written),
                Operand::EarlyResult(value) => {
                    self.vacate(self.class(value), Some(value), read | written)
                }
                Operand::ResultOver(value, input) => self.over(value, input, read | written),
                Operand::FixedResult(_, number) => Register(number),
                Operand::Result(_) => {
                    result = Some(at);
                    continue;
                }
                Operand::UseFixed(..) | Operand::Clobber => continue,
            };
            self.places[at] = Place::Register(register);
            written |= register.bit();
            result = operand.defined().map_or(result, |_| Some(at));
        }
        for value in operands().filter_map(|operand| operand.1.used()) {
            if let (NEVER, Some(register)) = (self.next_uses[value], self.registers[value]) {
                self.release(register);
            }
        }
        if let Some(at) = result {
            self.define(at, written);
        }
    }

    fn define(&mut self, at: usize, written: Set) {
        let value = self.input.operands[at].defined().expect("it is the result");
        let register = match self.places[at] {
            Place::Register(register) => register,
            _ => self.vacate(self.class(value), Some(value), written),
        };
        self.places[at] = Place::Register(register);
        self.evict_all(register.bit());
        self.next_uses[value] = self.distances.after[at][1];
        if self.next_uses[value] != NEVER {
            self.hold(
                register,
                Held {
                    value,
                    is_stored: false,
                },
            );
        }
    }

    /// A register that holds `input` and may be overwritten. If the input is still wanted, `define` evicts it from there.
    fn over(&mut self, result: Val, input: Val, busy: Set) -> Register {
        let class = self.class(result);
        if let Some(own) = self.registers[input] {
            let others = class.allocatable(self.isa) & !busy;
            let is_wanted_sooner = |other| self.next_use_in(other) <= self.next_uses[input];
            let is_best_victim =
                || others & !self.taken == 0 && Register::each_of(others).all(is_wanted_sooner);
            if self.next_uses[input] == NEVER || is_best_victim() {
                return own;
            }
        }
        let register = self.vacate(class, Some(result), busy);
        self.copy(self.place(input), register);
        register
    }

    pub(super) fn next_use_in(&self, register: Register) -> u32 {
        self.state[usize::from(register.0)].map_or(NEVER, |held| self.next_uses[held.value])
    }

    /// A register that holds nothing and is not `busy`.
    fn vacate(&mut self, class: Class, value: Option<Val>, busy: Set) -> Register {
        let usable = class.allocatable(self.isa) & !busy;
        if let Some(free) = self.suitable(value, usable & !self.taken) {
            return free;
        }
        let victim = Register::each_of(usable).max_by_key(|&each| self.next_use_in(each));
        let victim = victim.expect("no instruction needs all registers");
        self.evict_all(victim.bit());
        victim
    }

    fn evict_all(&mut self, registers: Set) {
        for register in Register::each_of(registers & self.taken) {
            if let Some(Held {
                value,
                is_stored: false,
            }) = self.release(register)
            {
                self.moves.push(Move {
                    from: Place::Register(register),
                    to: Place::Slot(value),
                });
            }
        }
    }

    fn copy(&mut self, from: Place, to: Register) {
        let to = Place::Register(to);
        self.moves.push(Move { from, to });
    }
}
