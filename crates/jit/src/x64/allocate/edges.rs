//! Chooses the registers at the start of each block, and brings the values of each jump there.

use super::distances::{AFTER_LOOP, NEVER, Pressure};
use super::*;

impl Allocator<'_> {
    pub(super) fn enter(&mut self, id: BlockId) {
        for (from, state) in std::mem::take(&mut self.waiting[id]) {
            self.restore(&state);
            self.jump(from, id);
        }
        let state = self.entries[id].as_deref().copied();
        self.restore(&state.unwrap_or([None; _]));
        for held in self.state.iter().flatten() {
            self.next_uses[held.value] = NEVER;
        }
        let start = self.input.blocks[id].start;
        for &(value, distance) in &self.distances.live_in[id] {
            self.next_uses[value] = start as u32 + distance;
        }
        for register in Register::each_of(self.taken) {
            if self.next_use_in(register) == NEVER {
                self.release(register);
            }
        }
        while self.loops.pop_if(|open| open.0 <= start).is_some() {}
        if let Some(blocks) = &self.distances.loops[id] {
            let last = self.func.order[blocks.end - 1];
            self.loops.push((self.input.blocks[last].end, self.taken));
        }
    }

    pub(super) fn leave(&mut self, id: BlockId) {
        let block = &self.func.blocks[id];
        match block.end {
            Terminator::Jump(to, _)
                if self.entries[to].is_none() && block.cold && !self.func.blocks[to].cold =>
            {
                self.waiting[to].push((id, Box::new(self.state)));
            }
            Terminator::Jump(to, _) => self.jump(id, to),
            Terminator::Branch(_, _, targets) => {
                for target in targets {
                    self.entries[target] = Some(Box::new(self.state));
                }
            }
            _ => {}
        }
    }

    fn restore(&mut self, state: &State) {
        for register in Register::each_of(self.taken) {
            self.release(register);
        }
        for (index, held) in (0..).zip(state) {
            if let Some(held) = *held {
                self.hold(Register(index), held);
            }
        }
    }

    fn jump(&mut self, from: BlockId, to: BlockId) {
        let args = self.func.blocks[from].end.args();
        let entry = self.entries[to].take();
        let entry = entry.unwrap_or_else(|| Box::new(self.entry_for(to, args)));
        let mut wanted = Vec::new();
        let mut moves = Vec::new();
        for (index, held) in (0..).zip(entry.iter()) {
            if let Some(held) = *held {
                wanted.push((held, Register(index)));
                self.homes[held.value] = Some(Register(index));
            }
        }
        let mut busy = 0;
        for (at, &(value, _)) in self.distances.live_in[to].iter().enumerate() {
            let source = args.get(at).copied().unwrap_or(value);
            let from = self.place(source);
            let target = wanted.iter().find(|each| each.0.value == value);
            if let Some(&(_, register)) = target {
                let to = Place::Register(register);
                moves.push((Move { from, to }, register.class()));
                busy |= register.bit();
            }
            let own = self.registers[source];
            busy |= own.map_or(0, Register::bit);
            let is_stored = own
                .and_then(|own| self.state[usize::from(own.0)])
                .is_none_or(|held| held.is_stored);
            if target.is_none_or(|target| target.0.is_stored) && !(source == value && is_stored) {
                let to = Place::Slot(value);
                moves.push((Move { from, to }, self.class(value)));
            }
        }
        moves.retain(|each| each.0.from != each.0.to);
        let first = self.moves.len();
        for class in Class::ALL {
            let of_class = moves
                .iter()
                .filter(|each| each.1 == class)
                .map(|each| each.0);
            moves::order(
                of_class.collect(),
                class.allocatable(self.isa),
                busy,
                &mut self.moves,
            );
        }
        self.moves_before[self.input.blocks[from].end - 1] = first..self.moves.len();
        self.entries[to] = Some(entry);
    }

    /// For a loop's header: the most values that are live at once on its usual paths.
    fn loop_pressure(&self, header: BlockId) -> Option<Pressure> {
        let blocks = &self.func.order[self.distances.loops[header].clone()?];
        let is_usual =
            |&&id: &&BlockId| self.func.blocks[header].cold || !self.func.blocks[id].cold;
        let pressures = blocks
            .iter()
            .filter(is_usual)
            .map(|&id| self.distances.pressures[id]);
        pressures.reduce(|a, b| [0, 1, 2].map(|class| a[class].max(b[class])))
    }

    /// Values stay where they are. Before a loop, those that it uses take the place of those that it does not, and
    /// so many leave as its own values need room. Then it need store none of the rest again and again.
    fn entry_for(&self, id: BlockId, args: &[Val]) -> State {
        let pressure = self.loop_pressure(id);
        let mut entry: State = [None; _];
        for class in Class::ALL {
            // Each with its source, and whether it is a parameter.
            let mut candidates = Vec::new();
            let mut live = 0;
            for (at, &(value, distance)) in self.distances.live_in[id].iter().enumerate() {
                if self.class(value) != class {
                    continue;
                }
                live += 1;
                let is_param = at < args.len();
                let source = if is_param { args[at] } else { value };
                let is_unused = distance >= AFTER_LOOP;
                let is_on_stack = matches!(self.place(source), Place::Slot(_));
                if !is_on_stack || (pressure.is_some() && !is_unused) {
                    let rank = (is_unused, pressure.is_some() && !is_param, distance);
                    candidates.push((rank, value, source, is_param));
                }
            }
            let mut free = class.allocatable(self.isa);
            let count = free.count_ones();
            let excess =
                pressure.map_or(0, |pressure| pressure[class as usize].saturating_sub(count));
            let room = u32::saturating_sub(live, excess).clamp(count / 4, count) as usize;
            if candidates.len() > room {
                candidates.sort_unstable_by_key(|each| each.0);
                candidates.truncate(room);
            }
            // A value keeps its register before a parameter can inherit it.
            candidates.sort_by_key(|each| each.3);
            for takes_own in [true, false] {
                candidates.retain(|&(_, value, source, is_param)| {
                    let own = self.registers[source].filter(|own| free & own.bit() != 0);
                    let Some(register) = (if takes_own {
                        own
                    } else {
                        self.suitable(Some(value), free)
                    }) else {
                        return true;
                    };
                    let was_stored = own
                        .and_then(|own| self.state[usize::from(own.0)])
                        .is_none_or(|held| held.is_stored);
                    let is_stored = !is_param && (was_stored || excess > 0);
                    entry[usize::from(register.0)] = Some(Held { value, is_stored });
                    free &= !register.bit();
                    false
                });
            }
        }
        entry
    }
}
