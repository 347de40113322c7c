//! The invocations that the client has chosen to stop in.

use glisten_caps::Stage;
use glisten_device::observe::Identity;

use crate::dap::messages::Configuration;

#[derive(Default)]
pub struct Focus {
    stage: Option<Stage>,
    workgroup: Option<[u32; 3]>,
    invocation: Option<[u32; 3]>,
    pub pixel: Option<[u32; 2]>,
    vertex: Option<u32>,
}

impl Focus {
    pub fn new(configuration: &Configuration) -> Result<Focus, String> {
        let stage = |word: &String| {
            let named = Stage::ALL
                .iter()
                .copied()
                .find(|stage| stage.name() == word);
            named
                .or(Stage::from_word(word))
                .ok_or(format!("`{word}` is no stage"))
        };
        let id = |numbers: &Vec<u32>| match numbers.len() {
            1..=3 => Ok([0, 1, 2].map(|axis| numbers.get(axis).copied().unwrap_or(0))),
            _ => Err("a workgroup or an invocation has one to three numbers"),
        };
        Ok(Focus {
            stage: configuration.stage.as_ref().map(stage).transpose()?,
            workgroup: configuration.workgroup.as_ref().map(id).transpose()?,
            invocation: configuration.invocation.as_ref().map(id).transpose()?,
            pixel: configuration.pixel,
            vertex: configuration.vertex,
        })
    }

    /// Whether it leaves any invocations out.
    pub fn is_narrow(&self) -> bool {
        self.stage.is_some() || self.names_any()
    }

    fn names_any(&self) -> bool {
        self.workgroup.or(self.invocation).is_some()
            || self.pixel.is_some()
            || self.vertex.is_some()
    }

    pub fn includes(&self, stage: Option<Stage>, identity: Identity) -> bool {
        let names_ids = self.workgroup.or(self.invocation).is_some();
        match (identity, stage) {
            (Identity::Helper, _) => false,
            _ if self.stage.is_some() && stage != self.stage => false,
            _ if !self.names_any() => true,
            (Identity::InWorkgroup { workgroup, local }, _) => {
                names_ids
                    && self.workgroup.is_none_or(|chosen| chosen == workgroup)
                    && self.invocation.is_none_or(|chosen| chosen == local)
            }
            (Identity::Launched(id @ [x, y, _]), _) => {
                self.pixel == Some([x, y]) || self.invocation == Some(id)
            }
            (Identity::Numbered(pixel, _), Some(Stage::Fragment)) => self.pixel == Some(pixel),
            (Identity::Numbered([_, vertex], _), Some(Stage::Vertex)) => {
                self.vertex == Some(vertex)
            }
            (Identity::Numbered(..), _) => false,
        }
    }
}
