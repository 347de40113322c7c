//! Walks one ray through both levels of a scene, nearest child first.
//!
//! A walk commits opaque triangles by itself. It stops at anything that a shader has to judge, and can go on from there.
//! It holds no address meanwhile, only positions that are checked again.

use std::mem::offset_of;

use glisten_base::set_bits;

use super::bounds::SLACK;
use super::ray::{BACK_FACING, FRONT_FACING, Hit, Place, Ray, flag, instance_flag, shape};
use super::slabs::{BoxTest, Slabs, WithBoxTest, with_best_test};
use super::structure::{
    Instance, Kind, Link, NODE_BYTES, Node, OPAQUE_BIT, Structure, WIDTH, map_direction, map_point,
};
use super::triangle::Shear;
use crate::memory::AddressSpace;

/// A structure of the top level, and the memory in which its instances' structures lie.
#[derive(Clone, Copy)]
pub struct Scene<'a> {
    pub top: Structure<'a>,
    pub addresses: &'a AddressSpace<'a>,
}

impl<'a> Scene<'a> {
    #[inline]
    pub fn instance(&self, leaf: Link) -> Option<(Instance, Structure<'a>)> {
        let instance = self.top.instance(leaf)?;
        let bottom = Structure::open(self.addresses.at(instance.structure))?;
        Some((instance, bottom))
    }
}

#[derive(Default)]
pub struct Walk {
    top: Descent,
    bottom: Descent,
    /// The leaf of the top level that the bottom one is of.
    instance: Option<Link>,
    /// A leaf that the walk has stopped in, and the triangles of it that have had their turn.
    leaf: Option<(Link, u32)>,
}

impl Walk {
    #[inline]
    pub fn start(&mut self, scene: &Scene) {
        self.top.start(&scene.top);
        self.instance = None;
        self.leaf = None;
    }

    /// Goes on to the next candidate that is nearer than `committed`. `None` at the end.
    pub fn advance(&mut self, scene: &Scene, ray: &Ray, committed: &mut Hit) -> Option<Hit> {
        struct Advance<'a, 's>(&'a mut Walk, &'a Scene<'s>, &'a Ray, &'a mut Hit);

        impl WithBoxTest for Advance<'_, '_> {
            type Output = Option<Hit>;

            #[inline(always)]
            fn run(self, test: impl BoxTest) -> Option<Hit> {
                let Advance(walk, scene, ray, committed) = self;
                walk.next_candidate(test, scene, ray, committed)
            }
        }

        with_best_test(Advance(self, scene, ray, committed))
    }

    #[inline(always)]
    fn next_candidate(
        &mut self,
        test: impl BoxTest,
        scene: &Scene,
        ray: &Ray,
        committed: &mut Hit,
    ) -> Option<Hit> {
        let slabs = Slabs::new(ray.origin, ray.direction, ray.t_min)?;
        loop {
            let resumed = self.instance.take();
            let leaf = match resumed {
                Some(leaf) => leaf,
                None => self.top.next_leaf(test, &scene.top, &slabs, committed.t)?,
            };
            let Some(visit) = Visit::new(scene, leaf, ray) else {
                continue;
            };
            if resumed.is_none() {
                self.bottom.start(&visit.structure);
                self.leaf = None;
            }
            let found = match visit.structure.kind {
                Kind::Triangles => self.next_triangle(test, &visit, committed),
                _ => self.next_box(test, &visit, committed.t),
            };
            match found {
                Found::Nothing => {}
                Found::Enough => return None,
                Found::Candidate(hit) => {
                    self.instance = Some(leaf);
                    return Some(hit);
                }
            }
        }
    }

    #[inline(always)]
    fn next_box(&mut self, test: impl BoxTest, visit: &Visit, t: f32) -> Found {
        while let Some(leaf) = self
            .bottom
            .next_leaf(test, &visit.structure, &visit.slabs, t)
        {
            if let Some(hit) = visit.hit(leaf, 0) {
                return Found::Candidate(Hit {
                    shape: shape::BOX,
                    t,
                    ..hit
                });
            }
        }
        Found::Nothing
    }

    #[inline(always)]
    fn next_triangle(&mut self, test: impl BoxTest, visit: &Visit, committed: &mut Hit) -> Found {
        let Visit { structure, ray, .. } = visit;
        let shear = Shear::new(visit.origin, visit.direction);
        let mut resumed = self.leaf.take();
        loop {
            let next = match resumed.take() {
                None => self
                    .bottom
                    .next_leaf(test, structure, &visit.slabs, committed.t)
                    .zip(Some(0)),
                resumed => resumed,
            };
            let Some((leaf, mut done)) = next else {
                return Found::Nothing;
            };
            let Some(crossings) = shear.intersect(structure, leaf) else {
                continue;
            };
            let t = crossings.t;
            loop {
                let left = set_bits((crossings.lanes & !done).into());
                let within = left.filter(|&lane| ray.t_min < t[lane] && t[lane] < committed.t);
                let Some(lane) = within.reduce(|a, b| if t[b] < t[a] { b } else { a }) else {
                    break;
                };
                done |= 1 << lane;
                let is_front = (crossings.front_facing >> lane & 1 != 0) != visit.is_flipped;
                if visit.culls(is_front) || !crossings.owns(lane) {
                    continue;
                }
                let Some(hit) = visit.hit(leaf, lane) else {
                    continue;
                };
                let hit = Hit {
                    shape: shape::TRIANGLE,
                    t: t[lane],
                    barycentrics: [
                        crossings.barycentrics[0][lane],
                        crossings.barycentrics[1][lane],
                    ],
                    kind: if is_front { FRONT_FACING } else { BACK_FACING },
                    ..hit
                };
                if hit.is_opaque == 0 {
                    self.leaf = Some((leaf, done));
                    return Found::Candidate(hit);
                }
                *committed = hit;
                if ray.has(flag::TERMINATE_ON_FIRST_HIT) {
                    return Found::Enough;
                }
            }
        }
    }
}

enum Found {
    Nothing,
    /// The ray wants no more hits.
    Enough,
    Candidate(Hit),
}

/// A ray within one instance.
struct Visit<'a> {
    ray: &'a Ray,
    structure: Structure<'a>,
    origin: [f32; 3],
    direction: [f32; 3],
    slabs: Slabs,
    /// What all its hits have in common.
    common: Hit,
    /// If the ray or the instance overrules the geometries.
    opacity: Option<bool>,
    is_flipped: bool,
    may_cull: bool,
}

impl<'a> Visit<'a> {
    /// `None` if the ray can hit nothing in it.
    #[inline]
    fn new(scene: &Scene<'a>, leaf: Link, ray: &'a Ray) -> Option<Visit<'a>> {
        let (instance, structure) = scene.instance(leaf)?;
        let is_skipped = match structure.kind {
            Kind::Triangles => ray.has(flag::SKIP_TRIANGLES),
            Kind::Boxes => ray.has(flag::SKIP_BOXES),
            Kind::Instances => true,
        };
        if is_skipped || instance.mask & ray.cull_mask == 0 {
            return None;
        }
        let has = |flag: u32| instance.flags & flag != 0;
        let opacity = if ray.has(flag::OPAQUE | flag::NO_OPAQUE) {
            Some(ray.has(flag::OPAQUE))
        } else if has(instance_flag::FORCE_OPAQUE | instance_flag::FORCE_NO_OPAQUE) {
            Some(has(instance_flag::FORCE_OPAQUE))
        } else {
            None
        };
        let origin = map_point(&instance.to_object, ray.origin);
        let direction = map_direction(&instance.to_object, ray.direction);
        let mut common = Hit::none(0.0);
        common.instance = instance.index;
        common.custom_index = instance.custom_index;
        common.record_offset = instance.record_offset;
        common.place.instance = leaf.0;
        Some(Visit {
            ray,
            structure,
            origin,
            direction,
            slabs: Slabs::new(origin, direction, ray.t_min)?,
            common,
            opacity,
            is_flipped: has(instance_flag::FLIP_FACING),
            may_cull: !has(instance_flag::CULL_DISABLE),
        })
    }

    #[inline]
    fn culls(&self, is_front: bool) -> bool {
        let flag = if is_front {
            flag::CULL_FRONT_FACING
        } else {
            flag::CULL_BACK_FACING
        };
        self.may_cull && self.ray.has(flag)
    }

    /// All that does not depend on its shape. `None` if the ray passes over a primitive of this opacity.
    #[inline]
    fn hit(&self, leaf: Link, position: usize) -> Option<Hit> {
        let [primitive, geometry] = self.structure.indices(leaf, position)?;
        let is_opaque = self.opacity.unwrap_or(geometry & OPAQUE_BIT != 0);
        let culling = if is_opaque {
            flag::CULL_OPAQUE
        } else {
            flag::CULL_NO_OPAQUE
        };
        (!self.ray.has(culling)).then_some(Hit {
            is_opaque: is_opaque.into(),
            primitive,
            geometry: geometry & !OPAQUE_BIT,
            place: Place {
                leaf: leaf.0,
                position_in_leaf: position as u32,
                ..self.common.place
            },
            ..self.common
        })
    }
}

/// A link below the bits of the distance at which the ray enters its box, so that the nearer of two is the less.
type Entry = u64;

/// A walk through one level.
#[derive(Default)]
struct Descent {
    /// The nearest last.
    stack: Vec<Entry>,
    /// Only a damaged structure, whose links may form a cycle, can use these up.
    visits_left: u32,
}

impl Descent {
    #[inline]
    fn start(&mut self, structure: &Structure) {
        self.stack.clear();
        self.stack.push(Link::ROOT.0.into());
        self.visits_left = structure.node_count;
    }

    /// The next leaf whose box the ray enters before `t`.
    #[inline(always)]
    fn next_leaf(
        &mut self,
        test: impl BoxTest,
        structure: &Structure,
        slabs: &Slabs,
        t: f32,
    ) -> Option<Link> {
        let reach = t * (1.0 + SLACK);
        'stack: loop {
            let entry = self.stack.pop()?;
            let is_within_reach = f32::from_bits((entry >> 32) as u32) <= reach;
            if !is_within_reach {
                continue;
            }
            let mut link = Link(entry as u32);
            while !link.is_leaf() {
                self.visits_left = self.visits_left.checked_sub(1)?;
                let node = structure
                    .nodes
                    .part(link.0 as usize * NODE_BYTES, NODE_BYTES)?;
                let mut planes = [[[0.0; WIDTH]; 2]; 3];
                for (axis, sides) in planes.iter_mut().enumerate() {
                    let first = 2 * axis + usize::from(slabs.descends[axis]);
                    *sides = [
                        node.get(first * 4 * WIDTH)?,
                        node.get((first ^ 1) * 4 * WIDTH)?,
                    ];
                }
                let (near, mut children) = test.enter(slabs, &planes, reach);
                if children == 0 {
                    continue 'stack;
                }
                let take = |children: &mut u32| {
                    let child = children.trailing_zeros() as usize % WIDTH;
                    *children &= *children - 1;
                    let link: u32 = node.get(offset_of!(Node, links) + 4 * child)?;
                    Some(u64::from(near[child].abs().to_bits()) << 32 | u64::from(link))
                };
                let mut nearest = take(&mut children)?;
                let floor = self.stack.len();
                while children != 0 {
                    let other = take(&mut children)?;
                    self.insert(floor, other.max(nearest));
                    nearest = other.min(nearest);
                }
                link = Link(nearest as u32);
            }
            return Some(link);
        }
    }

    /// Keeps the entries from `floor` on in order, without a branch on their values.
    #[inline(always)]
    fn insert(&mut self, floor: usize, mut entry: Entry) {
        for other in &mut self.stack[floor..] {
            let nearer = entry.min(*other);
            *other = entry.max(*other);
            entry = nearer;
        }
        self.stack.push(entry);
    }
}
