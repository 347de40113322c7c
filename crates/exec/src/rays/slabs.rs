//! Tests a ray against the eight boxes of a node.
//!
//! The program is built for any x86-64 CPU, where `wide` takes two steps for eight lanes. So a walk is compiled once more
//! for AVX2, with the same arithmetic in one step.
#![allow(unsafe_code)]

use wide::f32x8;

use super::bounds::SLACK;

type Planes = [f32; 8];

/// A ray, ready for boxes. The far side of each is moved out by more than rounding can move it in
/// (Ize, "Robust BVH ray traversal", 2013).
pub struct Slabs {
    origin: [f32; 3],
    /// For the near and the far planes.
    scales: [[f32; 3]; 2],
    /// Whether the ray meets the upper plane first.
    pub descends: [bool; 3],
    t_min: f32,
}

impl Slabs {
    /// `None` for a ray that is not finite. Any other makes no NaN of a box, which CPUs would treat differently.
    #[inline(always)]
    pub fn new(origin: [f32; 3], direction: [f32; 3], t_min: f32) -> Option<Slabs> {
        const SLOWEST: f32 = 1e-30;
        let zero_if_finite: f32 = origin.iter().chain(&direction).map(|each| each * 0.0).sum();
        if zero_if_finite != 0.0 || t_min.is_nan() {
            return None;
        }
        let mut slabs = Slabs {
            origin,
            scales: [[0.0; 3]; 2],
            descends: [false; 3],
            t_min: t_min.max(0.0),
        };
        for (axis, speed) in direction.into_iter().enumerate() {
            let scale = 1.0 / speed.abs().max(SLOWEST).copysign(speed);
            slabs.scales[0][axis] = scale;
            slabs.scales[1][axis] = scale * (1.0 + SLACK);
            slabs.descends[axis] = scale < 0.0;
        }
        Some(slabs)
    }
}

pub trait BoxTest: Copy {
    /// From the near and the far planes along each axis: where the ray enters each box, and a bit for each that it
    /// meets before `reach`.
    fn enter(self, slabs: &Slabs, planes: &[[Planes; 2]; 3], reach: f32) -> (Planes, u32);
}

#[derive(Clone, Copy)]
pub struct Baseline;

impl BoxTest for Baseline {
    #[inline(always)]
    fn enter(self, slabs: &Slabs, planes: &[[Planes; 2]; 3], reach: f32) -> (Planes, u32) {
        let mut near = f32x8::splat(slabs.t_min);
        let mut far = f32x8::splat(reach);
        for (axis, sides) in planes.iter().enumerate() {
            let t = |side: usize| {
                (f32x8::from(sides[side]) - slabs.origin[axis]) * slabs.scales[side][axis]
            };
            near = t(0).fast_max(near);
            far = t(1).fast_min(far);
        }
        (near.to_array(), near.simd_le(far).to_bitmask())
    }
}

/// Work that is compiled for each test. It has to be inlined.
pub trait WithBoxTest {
    type Output;
    fn run(self, test: impl BoxTest) -> Self::Output;
}

#[inline]
pub fn with_best_test<Work: WithBoxTest>(work: Work) -> Work::Output {
    #[cfg(target_arch = "x86_64")]
    if std::arch::is_x86_feature_detected!("avx2") {
        // SAFETY: the CPU has AVX2.
        return unsafe { avx2::run(work) };
    }
    work.run(Baseline)
}

#[cfg(target_arch = "x86_64")]
mod avx2 {
    use std::arch::x86_64::*;

    use super::*;

    /// Only `run` makes one.
    #[derive(Clone, Copy)]
    struct Avx2;

    #[target_feature(enable = "avx2")]
    pub fn run<Work: WithBoxTest>(work: Work) -> Work::Output {
        work.run(Avx2)
    }

    impl BoxTest for Avx2 {
        #[inline(always)]
        fn enter(self, slabs: &Slabs, planes: &[[Planes; 2]; 3], reach: f32) -> (Planes, u32) {
            // SAFETY: `self` shows that the CPU has AVX2.
            unsafe {
                let mut near = _mm256_set1_ps(slabs.t_min);
                let mut far = _mm256_set1_ps(reach);
                for (axis, &[first, last]) in planes.iter().enumerate() {
                    let origin = _mm256_set1_ps(slabs.origin[axis]);
                    let first = _mm256_sub_ps(bytemuck::cast(first), origin);
                    let last = _mm256_sub_ps(bytemuck::cast(last), origin);
                    near = _mm256_max_ps(
                        _mm256_mul_ps(first, _mm256_set1_ps(slabs.scales[0][axis])),
                        near,
                    );
                    far = _mm256_min_ps(
                        _mm256_mul_ps(last, _mm256_set1_ps(slabs.scales[1][axis])),
                        far,
                    );
                }
                let met = _mm256_movemask_ps(_mm256_cmp_ps::<_CMP_LE_OQ>(near, far));
                (bytemuck::cast(near), met as u32)
            }
        }
    }
}
