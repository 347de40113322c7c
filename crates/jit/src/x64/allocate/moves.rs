//! Orders moves that are to happen at once, so that none overwrites what another has yet to read.

use glisten_base::HashMap;

use super::{Move, Place, Register, Set};

/// Where a value waits while a cycle of moves goes round, and where a register does while it is lent.
const IN_CYCLE: Place = Place::Spare(0);
const LENT: Place = Place::Spare(1);

/// The moves are of one class, which has these `registers`. Those that are not `busy` may be overwritten.
pub(super) fn order(moves: Vec<Move>, registers: Set, busy: Set, out: &mut Vec<Move>) {
    if moves.is_empty() {
        return;
    }
    let is_register = |place| matches!(place, Place::Register(_));
    let is_direct = |each: &Move| is_register(each.from) || is_register(each.to);
    let free = Register::each_of(registers & !busy)
        .next()
        .map(Place::Register);
    let waiting_place = match free {
        Some(free) if moves.iter().all(is_direct) => free,
        _ => IN_CYCLE,
    };
    let any = Register::each_of(registers).next().map(Place::Register);
    let carrier = free.or(any).expect("a class has registers");
    let copy = |from, to| Move { from, to };
    let mut is_lent = false;
    for each in in_sequence(moves, waiting_place) {
        if is_direct(&each) {
            if (each.from == carrier || each.to == carrier) && std::mem::take(&mut is_lent) {
                out.push(copy(LENT, carrier));
            }
            out.push(each);
            continue;
        } else if free.is_none() && !std::mem::replace(&mut is_lent, true) {
            out.push(copy(carrier, LENT));
        }
        out.extend([copy(each.from, carrier), copy(carrier, each.to)]);
    }
    if is_lent {
        out.push(copy(LENT, carrier));
    }
}

/// No two moves have one target. So a move that has been done frees at most one other, and what is never freed is cycles.
fn in_sequence(moves: Vec<Move>, waiting_place: Place) -> Vec<Move> {
    if moves.len() == 1 {
        return moves;
    }
    let mut readers: HashMap<Place, u32> = HashMap::default();
    let mut sources: HashMap<Place, Place> = HashMap::default();
    for each in &moves {
        *readers.entry(each.from).or_default() += 1;
        sources.insert(each.to, each.from);
    }
    let mut sequence = Vec::new();
    for each in &moves {
        let mut to = each.to;
        while readers.get(&to).is_none_or(|&count| count == 0)
            && let Some(from) = sources.remove(&to)
        {
            sequence.push(Move { from, to });
            readers.entry(from).and_modify(|count| *count -= 1);
            to = from;
        }
    }
    for &Move { to: first, .. } in &moves {
        if sources.contains_key(&first) {
            sequence.push(Move {
                from: first,
                to: waiting_place,
            });
        }
        let mut to = first;
        while let Some(next) = sources.remove(&to) {
            let from = if next == first { waiting_place } else { next };
            sequence.push(Move { from, to });
            to = next;
        }
    }
    sequence
}

#[cfg(test)]
mod tests {
    use glisten_base::Id;

    use super::*;

    /// Every way to fill two registers and three slots from one another, with and without a free register.
    #[test]
    fn every_target_gets_the_old_value_of_its_source() {
        let registers = [0, 1].map(|index| Place::Register(Register(index)));
        let slots = [0, 1, 2].map(|index| Place::Slot(Id::new(index)));
        let places = [&registers[..], &slots].concat();
        for available in [0b011, 0b111] {
            for choice in 0..5usize.pow(5) {
                let source = |at: usize| places[choice / 5usize.pow(at as u32) % 5];
                let all = (0..5).map(|at| Move {
                    from: source(at),
                    to: places[at],
                });
                let mut ordered = Vec::new();
                order(
                    all.filter(|each| each.from != each.to).collect(),
                    available,
                    0b011,
                    &mut ordered,
                );
                let mut contents: HashMap<Place, Place> =
                    places.iter().map(|&place| (place, place)).collect();
                for Move { from, to } in ordered {
                    assert!(
                        [from, to]
                            .iter()
                            .any(|place| matches!(place, Place::Register(_)))
                    );
                    contents.insert(to, contents[&from]);
                }
                for (at, place) in places.iter().enumerate() {
                    assert_eq!(contents[place], source(at));
                }
            }
        }
    }
}
