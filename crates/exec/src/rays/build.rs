//! Builds and updates structures.
//!
//! A build sorts the primitives into a tree, and then *fits* it: reads each leaf's primitives, and gives every node the
//! boxes of its children. An update only fits. Inactive primitives have their place in the tree too, with no box.

use rayon::prelude::*;
use wide::f32x4;

use super::bounds::Bounds;
use super::geometry::{Geometry, Primitive, Range, Reader};
use super::structure::{Header, Kind, Link, NODE_BYTES, Node, OPAQUE_BIT, Structure, WIDTH};
use super::tree::{Item, sort_into_tree};
use crate::memory::{AddressSpace, Bytes};

/// So many primitives or nodes are worth a job of their own.
const SHARE: usize = 512;

/// Builds on the current rayon thread pool, or with a `source` updates that. It may be the target itself.
pub fn build(
    addresses: &AddressSpace,
    geometries: impl Iterator<Item = (Geometry, Range)>,
    source: Option<Bytes>,
    target: Bytes,
) -> Result<(), String> {
    let readers: Vec<Reader> = geometries
        .map(|(geometry, range)| Reader::new(addresses, geometry, range))
        .collect();
    let mut kinds = readers.iter().map(|each| each.geometry.primitives.kind());
    let kind = kinds.next().unwrap_or(Kind::Triangles);
    if kinds.any(|other| other != kind) {
        return Err("the geometries of an acceleration structure differ in type".into());
    }
    match source {
        Some(source) => super::copy(source, target)?,
        None => write_tree(&readers, kind, target)?,
    }
    let structure = Structure::open(target)
        .filter(|structure| structure.kind == kind || readers.is_empty())
        .ok_or("an acceleration structure is updated with another type of geometry")?;
    fit(&structure, &readers);
    Ok(())
}

fn write_tree(readers: &[Reader], kind: Kind, target: Bytes) -> Result<(), String> {
    let count: usize = readers.iter().map(|each| each.range.count as usize).sum();
    let too_small = || {
        format!(
            "an acceleration structure of {} bytes is too small for {count} primitives",
            target.size()
        )
    };
    if kind.nodes_offset(count) > target.size() {
        return Err(too_small());
    }
    let mut items = items_of(readers, count)?;
    let nodes = sort_into_tree(&mut items, kind.leaf_size());
    let header = Header {
        kind: kind as u32,
        primitives: count as u32,
        nodes: nodes.len() as u32,
        corners: Bounds::EMPTY.corners(),
    };
    target.set(0, header);
    let structure = Structure::open(target).ok_or_else(too_small)?;
    let write_node = |(index, &links): (usize, &[Link; WIDTH])| {
        let planes = [[[f32::INFINITY; WIDTH], [f32::NEG_INFINITY; WIDTH]]; 3];
        structure
            .nodes
            .set(index * NODE_BYTES, Node { planes, links });
        for leaf in links.into_iter().filter(|link| link.is_leaf()) {
            for (position, item) in items[leaf.first()..][..leaf.count()].iter().enumerate() {
                structure.set_indices(leaf, position, item.indices);
            }
        }
    };
    let shares = nodes.par_iter().enumerate().with_min_len(SHARE);
    shares.for_each(write_node);
    Ok(())
}

fn items_of(readers: &[Reader], count: usize) -> Result<Vec<Item>, String> {
    let mut items = Vec::new();
    items
        .try_reserve_exact(count)
        .map_err(|_| format!("there is no memory to sort {count} primitives in"))?;
    for (geometry, reader) in (0..).zip(readers) {
        let item = |primitive| {
            let bounds = reader.read(primitive).bounds();
            Item {
                bounds: bounds.tamed(),
                indices: [primitive, geometry],
            }
        };
        let primitives = (0..reader.range.count).into_par_iter();
        items.par_extend(primitives.with_min_len(SHARE).map(item));
    }
    // A point within the scene keeps an inactive primitive from making any box of the tree look larger.
    let active = items.iter().find(|item| !item.bounds.is_empty());
    let refuge = Bounds::point(active.map_or(f32x4::ZERO, |item| item.bounds.low));
    for item in &mut items {
        if item.bounds.is_empty() {
            item.bounds = refuge;
        }
    }
    Ok(items)
}

fn fit(structure: &Structure, readers: &[Reader]) {
    let count = structure.node_count as usize;
    let change = |index: usize, bounds_of: &dyn Fn(Link) -> Option<Bounds>| {
        let mut node: Node = structure.nodes.get(index * NODE_BYTES)?;
        let mut whole = Bounds::EMPTY;
        for (child, link) in node.links.into_iter().enumerate() {
            if let Some(bounds) = bounds_of(link) {
                node.set_bounds(child, bounds);
            }
            whole = whole.union(node.bounds(child));
        }
        structure.nodes.set(index * NODE_BYTES, node);
        Some(whole)
    };
    let of_leaf = |link: Link| link.is_leaf().then(|| fit_leaf(structure, readers, link));
    let shares = (0..count).into_par_iter().with_min_len(SHARE / WIDTH);
    let mut wholes: Vec<Option<Bounds>> = shares.map(|index| change(index, &of_leaf)).collect();
    for index in (0..count).rev() {
        let of_node = |link: Link| match link {
            Link::ROOT => None,
            _ => *wholes.get(link.0 as usize)?,
        };
        wholes[index] = change(index, &of_node);
    }
    let whole = wholes.first().copied().flatten().unwrap_or(Bounds::EMPTY);
    let corners = std::mem::offset_of!(Header, corners);
    structure.bytes.set(corners, whole.corners());
}

/// Reads a leaf's primitives into it.
fn fit_leaf(structure: &Structure, readers: &[Reader], leaf: Link) -> Bounds {
    let mut bounds = Bounds::EMPTY;
    for position in 0..leaf.count() {
        let Some([index, geometry]) = structure.indices(leaf, position) else {
            continue;
        };
        let geometry = geometry & !OPAQUE_BIT;
        let Some(reader) = readers.get(geometry as usize) else {
            continue;
        };
        let opacity = u32::from(reader.geometry.is_opaque) * OPAQUE_BIT;
        structure.set_indices(leaf, position, [index, geometry | opacity]);
        let primitive = reader.read(index);
        bounds = bounds.union(primitive.bounds());
        match primitive {
            Primitive::Box(_) => {}
            Primitive::Instance(instance, _) => {
                structure.bytes.set(structure.row(leaf, 0), instance)
            }
            Primitive::Triangle(corners) => {
                for (at, &coordinate) in corners.as_flattened().iter().enumerate() {
                    let row = structure.coordinate_row(leaf, at / 3, at % 3);
                    structure.bytes.set(row + 4 * position, coordinate);
                }
            }
        }
    }
    bounds.padded()
}
