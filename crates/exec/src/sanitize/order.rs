//! Says whether an earlier access happens before the present one.
//!
//! Workgroups run one after another, and a clock ticks at each barrier, fence and release. Within a
//! workgroup, barriers order accesses. Across workgroups, an access is *published* by a fence and then an
//! atomic; an invocation that *acquires* from an atomic sees all that was published before that atomic's
//! last release. That forgets which atomic published what, so it can miss a race but never invents one.

use glisten_base::HashMap;

/// An invocation, counted through the whole dispatch.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Who(pub u32);

/// 0 is before everything.
pub type Time = u32;

/// An invocation, a subgroup or a workgroup: its first invocation, and which of the three it is.
type Party = (u32, usize);

#[derive(Clone, Copy, Default)]
struct Invocation {
    /// For the invocation, its subgroup and its workgroup: the time of the last fence or barrier.
    synchronized: [Time; 3],
    acquired: Time,
}

pub struct Order {
    now: Time,
    /// The first invocation of the running workgroup.
    first: u32,
    subgroup_size: u32,
    invocations: Vec<Invocation>,
    /// Whether any of them has passed a fence. A barrier alone publishes nothing.
    has_fenced: bool,
    /// For each party, in order: its accesses before the first time were published at the second.
    published: HashMap<Party, Vec<[Time; 2]>>,
    /// The last release at each address.
    released: HashMap<usize, Time>,
}

impl Order {
    pub fn new(count: u32, subgroup_size: u32) -> Order {
        let invocations = vec![Invocation::default(); count as usize];
        let (published, released) = Default::default();
        Order {
            now: 1,
            first: 0,
            subgroup_size,
            invocations,
            has_fenced: false,
            published,
            released,
        }
    }

    pub fn start_workgroup(&mut self, serial: u32) {
        self.first = serial.wrapping_mul(self.invocations.len() as u32);
        self.invocations.fill(Invocation::default());
        self.has_fenced = false;
    }

    pub fn now(&self) -> Time {
        self.now
    }

    pub fn who(&self, invocation: usize) -> Who {
        Who(self.first.wrapping_add(invocation as u32))
    }

    pub fn is_in_workgroup(&self, who: Who) -> bool {
        (who.0.wrapping_sub(self.first) as usize) < self.invocations.len()
    }

    fn tick(&mut self) -> Time {
        self.now = self.now.saturating_add(1);
        self.now
    }

    pub fn fence(&mut self, active: &[usize]) {
        let now = self.tick();
        for &invocation in active {
            self.invocations[invocation].synchronized[0] = now;
        }
        self.has_fenced = true;
    }

    pub fn subgroup_barrier(&mut self, active: &[usize]) {
        let size = self.subgroup_size as usize;
        for subgroup in active.chunk_by(|a, b| a / size == b / size) {
            self.meet(subgroup.iter().copied(), 1);
        }
    }

    pub fn barrier(&mut self) {
        self.meet(0..self.invocations.len(), 2);
    }

    fn meet(&mut self, members: impl Iterator<Item = usize> + Clone, level: usize) {
        let now = self.tick();
        let acquired = members
            .clone()
            .map(|member| self.invocations[member].acquired)
            .max()
            .unwrap_or(0);
        for member in members {
            let member = &mut self.invocations[member];
            (member.synchronized[level], member.acquired) = (now, acquired);
        }
    }

    /// Any atomic acquires, and releases what a fence has covered.
    pub fn atomic(&mut self, invocation: usize, address: usize) {
        let state = &mut self.invocations[invocation];
        state.acquired = state
            .acquired
            .max(self.released.get(&address).copied().unwrap_or(0));
        let Invocation {
            synchronized,
            acquired,
        } = *state;
        if !self.has_fenced || (synchronized == [0; 3] && acquired == 0) {
            return;
        }
        let now = self.tick();
        self.released.insert(address, now);
        for (party, covered) in self
            .parties(self.who(invocation))
            .into_iter()
            .zip(synchronized)
            .filter(|(_, covered)| *covered > 0)
        {
            let list = self.published.entry(party).or_default();
            if list.last().is_none_or(|last| last[0] < covered) {
                list.push([covered, now]);
            }
        }
    }

    fn parties(&self, Who(serial): Who) -> [Party; 3] {
        let index = serial % self.invocations.len() as u32;
        [
            (serial, 0),
            (serial - index % self.subgroup_size, 1),
            (serial - index, 2),
        ]
    }

    /// Whether what `who` did at `time` happens before what `invocation` does now.
    pub fn precedes(&self, who: Who, time: Time, invocation: usize) -> bool {
        let Invocation {
            synchronized: [_, subgroup, workgroup],
            acquired,
        } = self.invocations[invocation];
        let index = who.0.wrapping_sub(self.first);
        let own = invocation as u32;
        if self.is_in_workgroup(who)
            && (index == own
                || time < workgroup
                || (time < subgroup && index / self.subgroup_size == own / self.subgroup_size))
        {
            return true;
        }
        let is_seen = |party: &Party| {
            let list = self.published.get(party).map_or(&[][..], Vec::as_slice);
            list.get(list.partition_point(|entry| entry[0] <= time))
                .is_some_and(|entry| entry[1] <= acquired)
        };
        acquired > 0 && self.parties(who).iter().any(is_seen)
    }
}
