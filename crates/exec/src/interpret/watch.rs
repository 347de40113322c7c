//! Tells an observer of probes and of the sanitizer's findings.

use glisten_ir::*;

use super::{Column, Machine};
use crate::observe::{Probe, Watcher, Workgroup};

impl Machine<'_, '_> {
    pub(super) fn probe(&mut self, inst: &Inst, args: &[Column], active: &[usize]) {
        let pointee = inst.literal(2).checked_sub(1);
        let probe = Probe {
            program: inst.literal(0),
            site: inst.literal(1),
            active,
            scalars: &|invocation| args.iter().map(|arg| arg.number(invocation)).collect(),
            pointee: pointee.map(|index| self.code.memory.pointees[index as usize]),
        };
        self.tell(|watcher, workgroup| watcher.probe(&probe, workgroup));
    }

    #[inline]
    pub(super) fn pass_on_findings(&mut self) {
        let (Some(_), Some(sanitizer)) = (&self.watcher, &mut self.sanitizer) else {
            return;
        };
        let culprits = std::mem::take(&mut sanitizer.culprits);
        let latest = sanitizer.findings[sanitizer.findings.len() - culprits.len()..].to_vec();
        for (finding, invocation) in latest.iter().zip(culprits) {
            self.tell(|watcher, workgroup| watcher.finding(finding, invocation, workgroup));
        }
    }

    fn tell(&mut self, news: impl FnOnce(&mut dyn Watcher, &mut Workgroup)) {
        if let (Some(watcher), Some(caller)) = (&mut self.watcher, &self.caller) {
            let mut workgroup = Workgroup {
                code: self.code,
                caller,
                memories: &mut self.memories,
                own: &mut self.own,
                sanitizer: self.sanitizer.as_deref_mut(),
            };
            news(watcher.as_mut(), &mut workgroup);
        }
    }
}
