//! A function's blocks and edges, and the joins that no merge instruction declares.

use glisten_base::{Arena, HashMap, id_type};
use glisten_ir::Op;

use crate::binary::{Instruction, Result, invalid};

id_type! {
    pub(super) struct BlockId;
}

pub(super) struct Block<'a> {
    pub label: u32,
    /// Without the label and the terminator.
    pub body: &'a [Instruction<'a>],
    pub terminator: &'a Instruction<'a>,
    /// In the terminator's order. For a switch: the default, then one for each literal.
    pub successors: Vec<BlockId>,
    pub merge: Option<BlockId>,
    /// A loop header's continue target.
    pub continuing: Option<BlockId>,
    /// The selection or loop control.
    pub control: &'a [u32],
    /// Blocks where paths from this one meet although they are no merge block, continue target or
    /// case. Each comes before those that it leads to.
    pub joins: Vec<BlockId>,
}

pub(super) struct Flow<'a> {
    pub blocks: Arena<BlockId, Block<'a>>,
    labels: HashMap<u32, BlockId>,
}

impl<'a> Flow<'a> {
    /// `code` starts with a label. `literal_words` gives the width of a switch's literals from its selector.
    pub fn new(code: &'a [Instruction<'a>], literal_words: impl Fn(u32) -> usize) -> Result<Self> {
        let mut flow = Flow {
            blocks: Arena::default(),
            labels: HashMap::default(),
        };
        for block in code.chunk_by(|_, next| next.op != Op::Label) {
            let label = block[0].result;
            let last = block
                .iter()
                .rposition(|inst| !matches!(inst.op, Op::Line | Op::NoLine | Op::ExtInst));
            let Some([_, body @ .., terminator]) = last.map(|last| &block[..=last]) else {
                return Err(invalid(format_args!("block %{label} is empty")));
            };
            let id = flow.blocks.push(Block {
                label,
                body,
                terminator,
                successors: Default::default(),
                merge: Default::default(),
                continuing: Default::default(),
                control: Default::default(),
                joins: Default::default(),
            });
            if flow.labels.insert(label, id).is_some() {
                return Err(invalid(format_args!("%{label} is defined twice")));
            }
        }
        for id in flow.blocks.ids() {
            flow.connect(id, &literal_words)?;
        }
        flow.find_joins();
        Ok(flow)
    }

    pub fn block(&self, label: u32) -> Result<BlockId> {
        self.labels
            .get(&label)
            .copied()
            .ok_or_else(|| invalid(format_args!("%{label} is not a block")))
    }

    fn connect(&mut self, id: BlockId, literal_words: impl Fn(u32) -> usize) -> Result<()> {
        let Block {
            body,
            terminator: &Instruction { op, words, .. },
            ..
        } = self.blocks[id];
        let labels: Vec<u32> = match op {
            Op::Branch => words[..1].into(),
            Op::BranchConditional => words[1..3].into(),
            Op::Switch => words[1..]
                .iter()
                .copied()
                .step_by(literal_words(words[0]) + 1)
                .collect(),
            _ => Vec::new(),
        };
        self.blocks[id].successors = labels
            .into_iter()
            .map(|label| self.block(label))
            .collect::<Result<_>>()?;
        if let Some(merge) = body
            .iter()
            .rfind(|inst| matches!(inst.op, Op::SelectionMerge | Op::LoopMerge))
        {
            let is_loop = merge.op == Op::LoopMerge;
            self.blocks[id].merge = Some(self.block(merge.words[0])?);
            self.blocks[id].continuing = is_loop.then(|| self.block(merge.words[1])).transpose()?;
            self.blocks[id].control = &merge.words[1 + usize::from(is_loop)..];
        }
        Ok(())
    }

    /// The successors, and the blocks that a header declares.
    fn structural_successors(&self, id: BlockId) -> impl Iterator<Item = BlockId> {
        let block = &self.blocks[id];
        block
            .merge
            .iter()
            .chain(&block.continuing)
            .chain(&block.successors)
            .copied()
    }

    fn reverse_postorder(&self) -> Vec<BlockId> {
        let mut order = Vec::new();
        let mut seen = self.blocks.table(false);
        let mut stack: Vec<_> = self
            .blocks
            .ids()
            .take(1)
            .map(|entry| (entry, false))
            .collect();
        while let Some((id, finished)) = stack.pop() {
            if finished {
                order.push(id);
            } else if !std::mem::replace(&mut seen[id], true) {
                stack.push((id, true));
                stack.extend(self.structural_successors(id).map(|next| (next, false)));
            }
        }
        order.reverse();
        order
    }

    /// Gives each undeclared join to its immediate dominator, as in Ramsey's "Beyond Relooper". Without
    /// back edges, one pass in reverse postorder finds the dominators.
    fn find_joins(&mut self) {
        let order = self.reverse_postorder();
        let mut rank = self.blocks.table(0);
        let mut declared = self.blocks.table(false);
        for (position, &id) in order.iter().enumerate() {
            rank[id] = position;
        }
        let mut dominators = vec![None; order.len()];
        let mut arrivals = vec![0; order.len()];
        for (from, &id) in order.iter().enumerate() {
            let block = &self.blocks[id];
            let cases = match block.terminator.op {
                Op::Switch => &block.successors[..],
                _ => &[],
            };
            let continuing = block.continuing.iter().filter(|&&target| target != id);
            for &other in block.merge.iter().chain(continuing).chain(cases) {
                declared[other] = true;
            }
            for to in self
                .structural_successors(id)
                .map(|next| rank[next])
                .filter(|&to| to > from)
            {
                let mut a = from;
                let mut b = dominators[to].unwrap_or(from);
                while a != b {
                    (a, b) = (a.min(b), dominators[a.max(b)].unwrap_or(0));
                }
                dominators[to] = Some(a);
                arrivals[to] += 1;
            }
        }
        for (position, &id) in order.iter().enumerate() {
            if let Some(dominator) = dominators[position]
                && arrivals[position] > 1
                && !declared[id]
            {
                self.blocks[order[dominator]].joins.push(id);
            }
        }
    }
}
