//! Sorts boxes into a tree of wide nodes, from the top down, by the surface area heuristic.
//!
//! A node starts as one part, and its part of the largest area is split until it has eight or only leaves. A split is
//! the best of those between 16 bins along each axis (Wald, "On fast construction of SAH-based bounding volume
//! hierarchies", 2007). Threads only share out subtrees, and sums whose order changes nothing, so the tree is the same
//! for any number of them.

use rayon::prelude::*;
use wide::f32x4;

use super::bounds::Bounds;
use super::structure::{Link, WIDTH};

const BINS: usize = 16;
/// Fewer items are not worth another thread.
const PARALLEL_ITEMS: usize = 4096;
/// Below this depth parts are halved, which bounds the depth and the time for any input.
const DEEPEST_HEURISTIC: u32 = 16;

#[derive(Clone, Copy)]
pub struct Item {
    /// Finite, and not empty.
    pub bounds: Bounds,
    /// Those of the primitive and of its geometry.
    pub indices: [u32; 2],
}

/// Reorders the items, and gives the links of each node.
pub fn sort_into_tree(items: &mut [Item], leaf_size: usize) -> Vec<[Link; WIDTH]> {
    let root = match items {
        [] => Vec::new(),
        _ => children(Part::new(items, 0), leaf_size, 0),
    };
    // Breadth first, which keeps siblings together.
    let mut waiting = std::collections::VecDeque::from([root]);
    let mut nodes = Vec::new();
    while let Some(children) = waiting.pop_front() {
        let mut links = [Link::ROOT; WIDTH];
        for (link, child) in links.iter_mut().zip(children) {
            *link = match child {
                Tree::Leaf(leaf) => leaf,
                Tree::Node(children) => {
                    waiting.push_back(children);
                    Link((nodes.len() + waiting.len()) as u32)
                }
            };
        }
        nodes.push(links);
    }
    nodes
}

enum Tree {
    Leaf(Link),
    Node(Vec<Tree>),
}

fn children(whole: Part, leaf_size: usize, depth: u32) -> Vec<Tree> {
    let is_large = whole.items.len() >= PARALLEL_ITEMS;
    let mut parts = Vec::with_capacity(WIDTH);
    parts.push(whole);
    while parts.len() < WIDTH {
        let candidates = (0..parts.len()).filter(|&at| parts[at].items.len() > leaf_size);
        let Some(largest) = candidates.max_by(|&a, &b| parts[a].area.total_cmp(&parts[b].area))
        else {
            break;
        };
        let [lower, upper] = parts.remove(largest).split(leaf_size, depth);
        parts.insert(largest, upper);
        parts.insert(largest, lower);
    }
    let subtree = |part: Part| match part.items.len() {
        count if count <= leaf_size => Tree::Leaf(Link::leaf(part.first, count)),
        _ => Tree::Node(children(part, leaf_size, depth + 1)),
    };
    if is_large {
        parts.into_par_iter().map(subtree).collect()
    } else {
        parts.into_iter().map(subtree).collect()
    }
}

struct Part<'a> {
    items: &'a mut [Item],
    /// The position of the first among all.
    first: usize,
    area: f32,
    centres: Bounds,
}

impl<'a> Part<'a> {
    fn new(items: &'a mut [Item], first: usize) -> Part<'a> {
        let mut bounds = Bounds::EMPTY;
        let mut centres = Bounds::EMPTY;
        for item in &*items {
            bounds = bounds.union(item.bounds);
            centres = centres.union(Bounds::point(item.bounds.centre()));
        }
        Part {
            items,
            first,
            area: bounds.area(),
            centres,
        }
    }

    fn split(mut self, leaf_size: usize, depth: u32) -> [Part<'a>; 2] {
        let grid = Grid::new(self.centres);
        let best = if depth < DEEPEST_HEURISTIC {
            Bins::of(self.items, &grid).best_split(leaf_size)
        } else {
            None
        };
        let middle = match best {
            Some(Split { axis, bin }) => partition(self.items, |item| grid.bins(item)[axis] < bin),
            None => self.halve(),
        };
        let (lower, upper) = self.items.split_at_mut(middle);
        let is_large = lower.len().min(upper.len()) >= PARALLEL_ITEMS;
        let first = self.first;
        if is_large {
            let sides = ((lower, first), (upper, first + middle));
            let new = |(items, first)| Part::new(items, first);
            rayon::join(|| new(sides.0), || new(sides.1)).into()
        } else {
            [Part::new(lower, first), Part::new(upper, first + middle)]
        }
    }

    /// At the median along the longest side.
    fn halve(&mut self) -> usize {
        let sides = self.centres.sides();
        let longer = |a: usize, b: usize| if sides[b] > sides[a] { b } else { a };
        let axis = longer(longer(0, 1), 2);
        let middle = self.items.len() / 2;
        if sides[axis] > 0.0 {
            let centre = |item: &Item| item.bounds.centre().to_array()[axis];
            self.items
                .select_nth_unstable_by(middle, |a, b| centre(a).total_cmp(&centre(b)));
        }
        middle
    }
}

/// Moves the items that pass a test to the front, and counts them.
fn partition(items: &mut [Item], is_lower: impl Fn(&Item) -> bool) -> usize {
    let mut count = 0;
    for at in 0..items.len() {
        // Swapping always spares a branch that could not be predicted.
        let passes = is_lower(&items[at]);
        items.swap(at, count);
        count += usize::from(passes);
    }
    count
}

/// Deals centres into bins.
struct Grid {
    low: f32x4,
    scale: f32x4,
}

impl Grid {
    fn new(centres: Bounds) -> Grid {
        let sides = (centres.high - centres.low).fast_max(f32x4::splat(1e-30));
        Grid {
            low: centres.low,
            scale: f32x4::splat(BINS as f32 - 0.5) / sides,
        }
    }

    #[inline]
    fn bins(&self, item: &Item) -> [usize; 4] {
        let bins = ((item.bounds.centre() - self.low) * self.scale).fast_trunc_int();
        bins.to_array().map(|bin| bin as usize % BINS)
    }
}

/// Between the bin of this number and the one before it.
struct Split {
    axis: usize,
    bin: usize,
}

#[derive(Clone, Copy)]
struct Bin {
    bounds: Bounds,
    count: usize,
}

impl Bin {
    const EMPTY: Bin = Bin {
        bounds: Bounds::EMPTY,
        count: 0,
    };

    #[inline]
    fn add(&mut self, other: Bin) {
        self.bounds = self.bounds.union(other.bounds);
        self.count += other.count;
    }

    /// A leaf's triangles are tested all at once.
    #[inline]
    fn cost(&self, leaf_size: usize) -> f32 {
        let leaves = (self.count + leaf_size - 1) >> leaf_size.ilog2();
        self.bounds.area() * leaves as f32
    }
}

struct Bins([[Bin; BINS]; 3]);

impl Bins {
    fn of(items: &[Item], grid: &Grid) -> Bins {
        if items.len() >= 4 * PARALLEL_ITEMS {
            let (lower, upper) = items.split_at(items.len() / 2);
            let (mut sum, other) = rayon::join(|| Bins::of(lower, grid), || Bins::of(upper, grid));
            for (bin, &other) in sum.0.iter_mut().flatten().zip(other.0.as_flattened()) {
                bin.add(other);
            }
            return sum;
        }
        let mut bins = [[Bin::EMPTY; BINS]; 3];
        for item in items {
            for (axis, bin) in bins.iter_mut().zip(grid.bins(item)) {
                axis[bin].add(Bin {
                    bounds: item.bounds,
                    count: 1,
                });
            }
        }
        Bins(bins)
    }

    /// `None` if all centres share a bin.
    fn best_split(&self, leaf_size: usize) -> Option<Split> {
        let mut best = None;
        let mut least = f32::INFINITY;
        for (axis, bins) in self.0.iter().enumerate() {
            let filled = || (0..BINS).filter(|&bin| bins[bin].count > 0);
            let mut upper = Bin::EMPTY;
            let mut upper_costs = [0.0; BINS];
            for bin in filled().rev() {
                upper.add(bins[bin]);
                upper_costs[bin] = upper.cost(leaf_size);
            }
            let mut lower = Bin::EMPTY;
            for bin in filled() {
                if lower.count > 0 {
                    let cost = lower.cost(leaf_size) + upper_costs[bin];
                    if cost < least {
                        least = cost;
                        best = Some(Split { axis, bin });
                    }
                }
                lower.add(bins[bin]);
            }
        }
        best
    }
}
