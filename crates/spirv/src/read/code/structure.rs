//! Walks a function's blocks from the entry, making a construct of each header and an exit of each
//! branch to a block that an enclosing construct has claimed. Blocks that control cannot reach are dropped.

use glisten_base::{HashMap, limits};
use glisten_ir::*;

use super::Code;
use crate::binary::{self, Result, invalid};
use crate::read::flow::BlockId;

/// A block that has been claimed, and the claim that this one hides.
type Claim = (BlockId, Option<Target>);

impl Code<'_> {
    /// Goes to a block, and on from there until the current region ends.
    pub(super) fn follow(&mut self, mut id: BlockId) -> Result<()> {
        while self.out.is_reachable() {
            if let Some(target) = self.exits[id] {
                self.out.exit(target, &[]);
                break;
            }
            let block = &self.flow.blocks[id];
            if std::mem::replace(&mut self.visited[id], true) {
                return Err(invalid(format_args!(
                    "the control flow into block %{} is not structured",
                    block.label
                )));
            }
            let next = match (block.merge, block.continuing) {
                (Some(merge), Some(continuing)) => {
                    self.repeat(id, merge, continuing).map(|()| Some(merge))?
                }
                (merge, _) => self.block(id, merge)?,
            };
            let Some(next) = next else { break };
            id = next;
        }
        Ok(())
    }

    fn claim(&mut self, id: BlockId, target: Option<Target>) -> Claim {
        (id, std::mem::replace(&mut self.exits[id], target))
    }

    fn release(&mut self, claims: impl IntoIterator<Item = Claim>) {
        for (id, hidden) in claims {
            self.exits[id] = hidden;
        }
    }

    /// Opens a construct that ends at `merge`.
    fn open(
        &mut self,
        kind: ConstructKind,
        merge: Option<BlockId>,
    ) -> Result<(ConstructId, Option<Claim>)> {
        self.depth += 1;
        limits::NESTING.check(self.depth).map_err(invalid)?;
        let id = self.out.open(kind);
        Ok((
            id,
            merge.map(|merge| self.claim(merge, Some(Target::After(id)))),
        ))
    }

    fn enter(&mut self, construct: ConstructId, index: usize) {
        if let Some(previous) = index.checked_sub(1) {
            self.closed[self.out.arm(construct, previous)] = true;
        }
        self.out.enter(index);
    }

    fn close(&mut self, (id, claim): (ConstructId, Option<Claim>)) {
        for &arm in &self.out.func.constructs[id].arms {
            self.closed[arm] = true;
        }
        self.release(claim);
        self.out.close();
        self.depth -= 1;
    }

    fn repeat(&mut self, header: BlockId, merge: BlockId, continuing: BlockId) -> Result<()> {
        let open @ (id, _) = self.open(ConstructKind::Loop, Some(merge))?;
        self.out.func.constructs[id].control = self.flow.blocks[header].control.into();
        let [repeats, continues] = [0, 1].map(|index| Target::Enter(self.out.arm(id, index)));
        let claim = self.claim(continuing, Some(continues));
        self.enter(id, 0);
        if let Some(next) = self.block(header, None)? {
            self.follow(next)?;
        }
        self.release([claim]);
        let claim = self.claim(header, Some(repeats));
        self.enter(id, 1);
        self.follow(if self.out.arrivals(continues) > 0 {
            continuing
        } else {
            header
        })?;
        self.release([claim]);
        self.close(open);
        Ok(())
    }

    /// Reads a block and the construct that it heads. Returns where control goes next in this region.
    fn block(&mut self, id: BlockId, merge: Option<BlockId>) -> Result<Option<BlockId>> {
        self.instructions(id)?;
        let joins = &self.flow.blocks[id].joins;
        if joins.is_empty() {
            return self.terminator(id, merge);
        }
        let mut blocks = Vec::new();
        for &end in joins.iter().chain(&merge).rev() {
            blocks.push((end, self.open(ConstructKind::Block, Some(end))?));
            self.out.enter(0);
        }
        let mut next = self.terminator(id, None)?;
        for (end, open) in blocks.into_iter().rev() {
            next.map(|next| self.follow(next)).transpose()?;
            self.close(open);
            next = Some(end);
        }
        Ok(next)
    }

    fn terminator(&mut self, id: BlockId, merge: Option<BlockId>) -> Result<Option<BlockId>> {
        let block = &self.flow.blocks[id];
        let inst = block.terminator;
        let first = |code: &mut Self| code.located(inst, |code| code.value(inst.words[0]));
        match inst.op {
            Op::Branch => return Ok(Some(block.successors[0])),
            Op::BranchConditional => {
                return first(self).and_then(|value| self.branch(id, value, merge));
            }
            Op::Switch => {
                return first(self)
                    .and_then(|value| self.switch(id, value, merge))
                    .map(|()| merge);
            }
            Op::Return => self.out.exit(Target::Return, &[]),
            Op::ReturnValue => first(self).map(|value| self.out.exit(Target::Return, &[value]))?,
            Op::Unreachable => {}
            op if ops::row(op).effect == ops::Effect::Ends => {
                self.located(inst, |code| code.inst(inst))?
            }
            _ => {
                return Err(invalid(format_args!(
                    "block %{} has no terminator",
                    block.label
                )));
            }
        }
        self.out.exit(Target::Unreachable, &[]);
        Ok(None)
    }

    fn branch(
        &mut self,
        id: BlockId,
        condition: Value,
        merge: Option<BlockId>,
    ) -> Result<Option<BlockId>> {
        let block = &self.flow.blocks[id];
        let exits = [0, 1].map(|index| self.exits[block.successors[index]]);
        if merge.is_none() && block.successors[0] == block.successors[1] {
            return Ok(Some(block.successors[0]));
        }
        // Of two exits, a back edge must be the one that ends the region.
        let leaves = exits
            .iter()
            .position(|exit| matches!(exit, Some(Target::After(_))));
        if let (None, Some(index)) = (merge, leaves.or(exits.iter().position(Option::is_some))) {
            self.out
                .exit_if(condition, index == 0, exits[index].unwrap_or_default(), &[]);
            return Ok(Some(block.successors[1 - index]));
        }
        let open @ (construct, _) = self.open(ConstructKind::If(condition), merge)?;
        self.out.func.constructs[construct]
            .control
            .extend(merge.map(|_| block.control[0]));
        for (index, &successor) in block.successors.iter().enumerate() {
            self.enter(construct, index);
            self.follow(successor)?;
        }
        self.close(open);
        Ok(merge)
    }

    fn switch(&mut self, id: BlockId, selector: Value, merge: Option<BlockId>) -> Result<()> {
        let block = &self.flow.blocks[id];
        let scalar = self
            .out
            .type_of(selector)
            .component()
            .unwrap_or(Scalar::U32);
        let width = scalar.bits().div_ceil(32) as usize;
        let values = block.terminator.words[2..]
            .chunks_exact(width + 1)
            .map(|pair| binary::bits(&pair[..width]));
        let mut starts = Vec::new();
        let mut cases = Vec::<Case>::new();
        let mut positions = HashMap::default();
        let labelled = block.successors[1..]
            .iter()
            .zip(values.map(|bits| Some(bits & scalar.mask())));
        for (&start, bits) in labelled.chain([(&block.successors[0], None)]) {
            let position = *positions.entry(start).or_insert_with(|| {
                starts.push(start);
                cases.push(Case::default());
                cases.len() - 1
            });
            cases[position].values.extend(bits);
            cases[position].is_default |= bits.is_none();
        }
        let open @ (construct, _) = self.open(ConstructKind::Switch(selector, cases), merge)?;
        self.out.func.constructs[construct]
            .control
            .extend(merge.map(|_| block.control[0]));
        let arms = self.out.func.constructs[construct].arms.clone();
        // A case that starts at the merge block, or at another claimed block, is nothing but an exit.
        let own: Vec<bool> = starts
            .iter()
            .map(|&start| self.exits[start].is_none())
            .collect();
        for index in (0..arms.len()).filter(|&index| own[index]) {
            self.exits[starts[index]] = Some(Target::Enter(arms[index]));
        }
        for (index, &start) in starts.iter().enumerate() {
            let claim = own[index].then(|| self.claim(start, None));
            self.enter(construct, index);
            self.follow(start)?;
            self.release(claim);
        }
        self.release(
            starts
                .iter()
                .zip(own)
                .filter(|(_, own)| *own)
                .map(|(&start, _)| (start, None)),
        );
        self.close(open);
        if arms
            .iter()
            .any(|&arm| self.out.arrivals(Target::Enter(arm)) > 0)
        {
            order_cases(&mut self.out.func, construct);
        }
        Ok(())
    }
}

/// Puts each case right before the one that it falls into.
fn order_cases(func: &mut Function, id: ConstructId) {
    let arms = func.constructs[id].arms.clone();
    let positions: HashMap<_, _> = arms
        .iter()
        .enumerate()
        .map(|(index, &arm)| (Target::Enter(arm), index))
        .collect();
    let falls = |&arm: &RegionId| {
        func.regions_within(arm)
            .into_iter()
            .find_map(|region| positions.get(&func.regions[region].exit.target).copied())
    };
    let next: Vec<Option<usize>> = arms.iter().map(falls).collect();
    let mut order = Vec::new();
    let mut placed = vec![false; arms.len()];
    let mut entered = vec![false; arms.len()];
    for &index in next.iter().flatten() {
        entered[index] = true;
    }
    // Cases that fall in a circle come last, for the validator to refuse.
    for first in (0..arms.len())
        .filter(|&index| !entered[index])
        .chain(0..arms.len())
    {
        let chain = std::iter::successors(Some(first), |&index| next[index]);
        order.extend(chain.take_while(|&index| !std::mem::replace(&mut placed[index], true)));
    }
    let construct = &mut func.constructs[id];
    construct.arms = order.iter().map(|&index| arms[index]).collect();
    if let ConstructKind::Switch(_, cases) = &mut construct.kind {
        *cases = order
            .iter()
            .map(|&index| std::mem::take(&mut cases[index]))
            .collect();
    }
}
