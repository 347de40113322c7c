//! Keeps the machine code of programs, and turns it into bytes and back.
//!
//! The code of the x86-64 back ends holds no address, so it runs in any process. An entry is found by a hash of the
//! program, the instruction set and the version. In bytes it is a checksum of the rest, that key, three sizes and the code.

use std::collections::BTreeMap;
use std::hash::Hash;
use std::sync::{Arc, Mutex, MutexGuard};

use glisten_base::unpoisoned;
use xxhash_rust::xxh3::{Xxh3, xxh3_128};

use crate::{Convention, Isa, Program};

pub(crate) struct MachineCode {
    pub code: Vec<u8>,
    pub frame_bytes: u32,
    pub stack_bytes: usize,
}

type Entries = BTreeMap<u128, Arc<MachineCode>>;

#[derive(Default)]
pub struct CodeCache(Mutex<Entries>);

impl std::fmt::Debug for CodeCache {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "CodeCache of {}", self.entries().len())
    }
}

pub(crate) fn key_of(program: &Program, isa: Isa, convention: Convention) -> u128 {
    let mut hasher = Xxh3::new();
    // Ops are hashed by their numbers, which mean what this file says.
    (env!("CARGO_PKG_VERSION"), include_str!("cfg.rs")).hash(&mut hasher);
    (isa, convention, program.tasks, program.frame_bytes).hash(&mut hasher);
    for func in &program.functions {
        (func.insts.len(), func.blocks.len()).hash(&mut hasher);
        for inst in func.insts.values() {
            inst.hash(&mut hasher);
        }
        for block in func.blocks.values() {
            block.hash(&mut hasher);
        }
        (&func.order, &func.constants).hash(&mut hasher);
    }
    hasher.digest128()
}

impl CodeCache {
    /// Takes the entries up to the first that is damaged or cut short. The code in them will be run, so the bytes must
    /// be as trusted as the program itself.
    pub fn from_bytes(mut bytes: &[u8]) -> CodeCache {
        let entries = std::iter::from_fn(|| read_entry(&mut bytes));
        CodeCache(Mutex::new(entries.collect()))
    }

    /// Each entry, as bytes. Any number of them, one after another, can be read back.
    pub fn to_bytes(&self) -> Vec<Vec<u8>> {
        let write = |(key, entry): (&u128, &Arc<MachineCode>)| {
            let sizes = [
                entry.frame_bytes as usize,
                entry.stack_bytes,
                entry.code.len(),
            ];
            let sizes = sizes.map(|size| (size as u64).to_le_bytes());
            let body = [&key.to_le_bytes()[..], sizes.as_flattened(), &entry.code].concat();
            [&xxh3_128(&body).to_le_bytes()[..], &body].concat()
        };
        self.entries().iter().map(write).collect()
    }

    pub fn merge(&self, other: &CodeCache) {
        let entries = other.entries().clone();
        self.entries().extend(entries);
    }

    pub(crate) fn get(&self, key: u128) -> Option<Arc<MachineCode>> {
        self.entries().get(&key).cloned()
    }

    pub(crate) fn insert(&self, key: u128, code: Arc<MachineCode>) {
        self.entries().insert(key, code);
    }

    fn entries(&self) -> MutexGuard<'_, Entries> {
        unpoisoned(self.0.lock())
    }
}

fn read_entry(bytes: &mut &[u8]) -> Option<(u128, Arc<MachineCode>)> {
    let (checksum, body) = bytes.split_first_chunk()?;
    let (key, mut rest) = body.split_first_chunk()?;
    let mut size = || {
        let (size, after) = rest.split_first_chunk()?;
        rest = after;
        usize::try_from(u64::from_le_bytes(*size)).ok()
    };
    let [frame_bytes, stack_bytes, length] = [size()?, size()?, size()?];
    let (code, rest) = rest.split_at_checked(length)?;
    if xxh3_128(&body[..body.len() - rest.len()]) != u128::from_le_bytes(*checksum) {
        return None;
    }
    *bytes = rest;
    let code = MachineCode {
        code: code.into(),
        frame_bytes: frame_bytes.try_into().ok()?,
        stack_bytes,
    };
    Some((u128::from_le_bytes(*key), Arc::new(code)))
}
