//! AmberScript: acceleration structures, and the parts of ray tracing pipelines.

use glisten_caps::Stage;
use glisten_device::rays::{Group, InstanceDescription, instance_flag};

use super::Result;
use super::amber::Parser;
use super::cursor::Cursor;
use crate::format::Datum;
use crate::rays::*;
use crate::script::{Attachment, Pipeline};

const INSTANCE_FLAGS: &[(&str, u32)] = &[
    ("TRIANGLE_FACING_CULL_DISABLE", instance_flag::CULL_DISABLE),
    ("TRIANGLE_FLIP_FACING", instance_flag::FLIP_FACING),
    ("FORCE_OPAQUE", instance_flag::FORCE_OPAQUE),
    ("FORCE_NO_OPAQUE", instance_flag::FORCE_NO_OPAQUE),
    // Without micromaps these change nothing.
    ("FORCE_OPACITY_MICROMAP_2_STATE", 0x10),
    ("DISABLE_OPACITY_MICROMAPS", 0x20),
];
/// No any-hit shader ever runs twice for one primitive.
const GEOMETRY_FLAGS: &[(&str, u32)] = &[("OPAQUE", 1), ("NO_DUPLICATE_ANY_HIT", 2)];
/// Any pipeline can serve as a library.
const PIPELINE_FLAGS: &[(&str, u32)] = &[("LIBRARY", 0)];

/// Names and numbers on the rest of the line, or if that is empty, on the lines up to `END`.
fn flags(cursor: &mut Cursor, names: &[(&str, u32)]) -> Result<u32> {
    let is_block = !cursor.has_more();
    let mut all = 0;
    while (is_block && cursor.find_word()) || cursor.has_more() {
        if cursor.eat("END") {
            break;
        }
        all |= cursor.read("a flag", |word| {
            let named = names.iter().find(|each| each.0 == word);
            named
                .map(|each| each.1)
                .or_else(|| match word.parse().ok()? {
                    Datum::Integer(bits) => bits.try_into().ok(),
                    Datum::Float(_) => None,
                })
        })?;
    }
    Ok(all)
}

/// A count of at most so many bits.
fn field(cursor: &mut Cursor, bits: u32) -> Result<u32> {
    match cursor.count::<u32>()? {
        count if count >> bits == 0 => Ok(count),
        _ => Err(cursor.expected(&format!("a number of at most {bits} bits"))),
    }
}

fn geometry(cursor: &mut Cursor) -> Result<Geometry> {
    let shape = match cursor.next() {
        "TRIANGLES" => Shape::Triangles,
        "AABBS" => Shape::Boxes,
        _ => return Err(cursor.expected("`TRIANGLES` or `AABBS`")),
    };
    let mut geometry = Geometry {
        shape,
        coordinates: Vec::new(),
        is_opaque: false,
    };
    while let Some(word) = cursor.next_in_block()? {
        match word.parse() {
            Ok(coordinate) => geometry.coordinates.push(coordinate),
            Err(_) if word == "FLAGS" => {
                geometry.is_opaque = flags(cursor, GEOMETRY_FLAGS)? & 1 != 0
            }
            Err(_) => return Err(cursor.expected("a number or `FLAGS`")),
        }
    }
    let count = shape.coordinates();
    if !geometry.coordinates.len().is_multiple_of(count) {
        return Err(cursor.error(format!(
            "each primitive of this geometry needs {count} numbers"
        )));
    }
    Ok(geometry)
}

fn instance(cursor: &mut Cursor) -> Result<InstanceDescription> {
    let mut transform = InstanceDescription::of(0).transform;
    let mut custom_index = 0;
    let mut mask = 0xff;
    let mut record_offset = 0;
    let mut instance_flags = 0;
    while let Some(word) = cursor.next_in_block()? {
        match word {
            "INDEX" => custom_index = field(cursor, 24)?,
            "MASK" => mask = field(cursor, 8)?,
            "OFFSET" => record_offset = field(cursor, 24)?,
            "FLAGS" => instance_flags = flags(cursor, INSTANCE_FLAGS)?,
            "TRANSFORM" => {
                for entry in transform.as_flattened_mut() {
                    cursor.find_word();
                    *entry = cursor.parse("one of the twelve numbers of a transform")?;
                }
                cursor.find_word();
                cursor.expect("END")?;
            }
            _ => return Err(cursor.expected("an option of an instance")),
        }
    }
    Ok(InstanceDescription {
        transform,
        custom_index_and_mask: custom_index | mask << 24,
        record_offset_and_flags: record_offset | instance_flags << 24,
        structure: 0,
    })
}

impl Parser<'_> {
    pub(super) fn acceleration_structure(&mut self) -> Result {
        let mut structure = match self.cursor.next() {
            "BOTTOM_LEVEL" => Structure::Bottom(Vec::new()),
            "TOP_LEVEL" => Structure::Top(Vec::new()),
            _ => return Err(self.cursor.expected("`BOTTOM_LEVEL` or `TOP_LEVEL`")),
        };
        let level = usize::from(matches!(structure, Structure::Top(_)));
        let name = self.structures[level].read_new(&mut self.cursor)?;
        while let Some(word) = self.cursor.next_in_block()? {
            let cursor = &mut self.cursor;
            match (word, &mut structure) {
                ("GEOMETRY", Structure::Bottom(geometries)) => {
                    let geometry = geometry(cursor)?;
                    if geometries.iter().any(|other| other.shape != geometry.shape) {
                        return Err(cursor.error("a structure holds either triangles or boxes"));
                    }
                    geometries.push(geometry);
                }
                ("BOTTOM_LEVEL_INSTANCE", Structure::Top(instances)) => {
                    let bottom =
                        self.structures[0].read(cursor, "a structure of the bottom level")?;
                    instances.push((bottom, instance(cursor)?));
                }
                (_, Structure::Bottom(_)) => return Err(cursor.expected("`GEOMETRY`")),
                (_, Structure::Top(_)) => return Err(cursor.expected("`BOTTOM_LEVEL_INSTANCE`")),
            }
        }
        let id = self.script.structures.push(structure);
        self.structures[level].add(name, id);
        Ok(())
    }

    pub(super) fn read_top_level(&mut self) -> Result<StructureId> {
        self.structures[1].read(&mut self.cursor, "a structure of the top level")
    }

    /// Reads the part of a ray tracing pipeline that starts with `word`, and says whether there is such a part.
    pub(super) fn ray_state(&mut self, word: &str, pipeline: &mut Pipeline) -> Result<bool> {
        let Some(state) = &mut pipeline.rays else {
            return Ok(false);
        };
        let cursor = &mut self.cursor;
        match word {
            "SHADER_GROUP" => self.shader_group(state, &mut pipeline.shaders)?,
            "SHADER_BINDING_TABLE" => {
                let name = cursor.word("a name")?.into();
                let mut groups = Vec::new();
                while let Some(word) = cursor.next_in_block()? {
                    let group = state.groups.iter().position(|group| group.0 == word);
                    groups.push(group.ok_or_else(|| cursor.expected("the name of a group"))?);
                }
                state.tables.push((name, groups));
            }
            "USE_LIBRARY" => loop {
                let id = self.pipelines.read(cursor, "a pipeline")?;
                let library = &self.script.pipelines[id];
                let Some(RayState { groups, .. }) = &library.rays else {
                    return Err(cursor.expected("a ray tracing pipeline"));
                };
                let first = pipeline.shaders.len();
                let moved = |(name, group): &(String, Group)| (name.clone(), group.after(first));
                state.groups.extend(groups.iter().map(moved));
                pipeline.shaders.extend_from_slice(&library.shaders);
                cursor.within(
                    glisten_base::limits::SCRIPT_SHADER_GROUPS,
                    state.groups.len() as u64,
                )?;
                if !cursor.has_more() {
                    break;
                }
            },
            "FLAGS" => _ = flags(cursor, PIPELINE_FLAGS)?,
            "MAX_RAY_RECURSION_DEPTH" => state.recursion_depth = Some(cursor.count()?),
            // Each shader says what it needs.
            "MAX_RAY_PAYLOAD_SIZE" | "MAX_RAY_HIT_ATTRIBUTE_SIZE" => _ = cursor.count::<u32>()?,
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn shader_group(&mut self, state: &mut RayState, attached: &mut Vec<Attachment>) -> Result {
        let cursor = &mut self.cursor;
        let name = cursor.word("a name")?.into();
        let mut group = Group::default();
        while cursor.has_more() {
            let shader = self.shaders.read(cursor, "a shader")?;
            let place = match self.script.shaders[shader].stage {
                Stage::Raygen | Stage::Miss | Stage::Callable => &mut group.general,
                Stage::ClosestHit => &mut group.closest_hit,
                Stage::AnyHit => &mut group.any_hit,
                Stage::Intersection => &mut group.intersection,
                _ => return Err(cursor.expected("a shader of a ray tracing pipeline")),
            };
            let index = attached.iter().position(|each| each.shader == shader);
            if place.replace(index.unwrap_or(attached.len())).is_some() {
                return Err(cursor.error("the group has a shader in this place already"));
            } else if index.is_none() {
                attached.push(Attachment::of(shader));
            }
        }
        state.groups.push((name, group));
        Ok(())
    }
}

/// What follows the pipeline's name in `RUN`.
pub(super) fn trace(cursor: &mut Cursor, state: &RayState) -> Result<Trace> {
    let mut trace = Trace::default();
    let kinds = ["RAYGEN", "MISS", "HIT", "CALL"];
    while let Some(kind) = kinds.iter().position(|kind| cursor.eat(kind)) {
        let find = |name: &str| state.tables.iter().find(|table| table.0 == name);
        trace.tables[kind] = cursor
            .read("the name of a shader binding table", find)?
            .1
            .clone();
    }
    trace.size = [cursor.count()?, cursor.count()?, cursor.count()?];
    if trace.tables[0].is_empty() {
        return Err(cursor.error("tracing needs `RAYGEN` and a table with a group"));
    }
    Ok(trace)
}
