//! The products of cooperative matrices that the device lists. The executor runs these and many more.

use ash::vk::{self, ComponentTypeKHR as Component};

use super::Physical;
use crate::abi::{Outcome, enumerate_with};

const BFLOAT16: Component = Component::from_raw(1_000_141_000);

/// The types of the left factor, the right factor and the sum, and whether the sum saturates.
type Types = (Component, Component, Component, bool);

const SINGLE_SUMS: &[Types] = &[
    (
        Component::FLOAT16,
        Component::FLOAT16,
        Component::FLOAT32,
        false,
    ),
    (BFLOAT16, BFLOAT16, Component::FLOAT32, false),
    (
        Component::FLOAT32,
        Component::FLOAT32,
        Component::FLOAT32,
        false,
    ),
];

const OTHER_SUMS: &[Types] = &[
    (
        Component::FLOAT16,
        Component::FLOAT16,
        Component::FLOAT16,
        false,
    ),
    (Component::SINT8, Component::SINT8, Component::SINT32, false),
    (Component::UINT8, Component::UINT8, Component::UINT32, false),
    (Component::SINT8, Component::SINT8, Component::SINT32, true),
    (Component::UINT8, Component::UINT8, Component::UINT32, true),
];

/// M, N and K. Programs take the first that suits them, so the fastest comes first: with a row for each invocation of a
/// subgroup of the default size, and with sums that need no rounding between products.
const PRODUCTS: &[([u32; 3], &[Types])] = &[
    ([8, 16, 16], SINGLE_SUMS),
    ([16, 16, 16], SINGLE_SUMS),
    ([16, 16, 16], OTHER_SUMS),
    ([8, 8, 8], SINGLE_SUMS),
    ([8, 8, 8], OTHER_SUMS),
];

pub fn get_properties(
    _: Physical,
    count: &mut u32,
    array: *mut vk::CooperativeMatrixPropertiesKHR,
) -> Outcome {
    let products: Vec<_> = PRODUCTS
        .iter()
        .flat_map(|&(sides, types)| types.iter().map(move |&types| (sides, types)))
        .collect();
    enumerate_with(
        &products,
        count,
        array,
        |out, (sides, (a, b, sum, saturates))| {
            [out.m_size, out.n_size, out.k_size] = sides;
            out.a_type = a;
            out.b_type = b;
            out.c_type = sum;
            out.result_type = sum;
            out.saturating_accumulation = saturates.into();
            out.scope = vk::ScopeKHR::SUBGROUP;
        },
    )
}
