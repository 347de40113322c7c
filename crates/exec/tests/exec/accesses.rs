//! Loads and stores whose lanes follow patterns, or only seem to. The interpreter knows of none.

use crate::random::Random;
use crate::*;

/// In terms of the invocation `i`, a number `u` that all share, and a number `r` of its own.
const INDICES: &[&str] = &[
    "i",
    "i + u",
    "u",
    "r",
    "2 * i + 1",
    "3 * i + u",
    "63 - i + u",
    "i - 3",
    "(i + u) / 4",
    "(8 * i + u) / 32 * 17 + i % 4 * 4",
    "(i + u) % 4 + (i + u) / 4 * 20",
    "(i + u & 31) * 2",
    "(i + u) ^ 1",
    "(i + u) ^ 16",
    "(4 * i + u & ~7u) | 2",
    "uint((int(i) - int(u)) / 2 + 40)",
    "uint((int(2 * i) - int(u)) >> 2) + 40",
    "(2 * i - u) >> 28",
    "min(i + u, 50u)",
];

/// A type, and how many of its elements each lane takes in a row.
const RECORDS: &[(&str, u32)] = &[
    ("uint", 1),
    ("uint", 2),
    ("uint", 3),
    ("uint", 4),
    ("uint16_t", 1),
    ("uint16_t", 3),
    ("uint16_t", 8),
    ("uint8_t", 1),
    ("uint8_t", 2),
    ("uint8_t", 4),
    ("uint8_t", 7),
];

/// Runs with several values of `u`, of which the later ones reach past the ends of the buffers.
fn agree(ty: &str, body: &str) {
    const WORDS: usize = 300;
    let source = format!(
        "{PRELUDE}layout(local_size_x = 64) in;
        layout(binding = 0) buffer From {{ {ty} from[]; }};
        layout(binding = 1) buffer To {{ {ty} to[]; }};
        shared {ty} kept[200];
        void main() {{
            uint i = gl_LocalInvocationIndex, u = given[0], r = given[1 + i] % 400;
            {body}
        }}"
    );
    let module = to_ir(&source);
    let mut random = Random(7);
    let mut input: Vec<u32> = (0..WORDS).map(|_| random.next() as u32).collect();
    let device = Device::default();
    let buffers = [(); 2].map(|()| device.adopt(vec![0; 4 * WORDS]));
    let sets = sets_of(&device, (0..).zip(buffers.clone().map(Descriptor::Buffer)));
    let pipelines: Vec<_> = Backend::available()
        .map(|backend| (backend, compile(&module, &sets.options(&on(backend)))))
        .collect();
    for u in [0, 1, 6, 32, 256, 1024, u32::MAX - 31] {
        input[0] = u;
        let mut expected = None;
        for (backend, pipeline) in &pipelines {
            buffers[0]
                .write()
                .copy_from_slice(bytemuck::cast_slice(&input));
            buffers[1].write().fill(0);
            dispatch(&device, &sets, pipeline, 1).unwrap();
            let found = words_of(&buffers[1]);
            let expected = expected.get_or_insert(found.clone());
            assert!(found == *expected, "{ty}, u = {u}, {backend:?}: {body}");
        }
    }
}

fn each_member(count: u32, statement: impl Fn(u32) -> String) -> String {
    (0..count).map(statement).collect()
}

#[test]
fn loads_agree_with_the_interpreter() {
    for (number, index) in INDICES.iter().enumerate() {
        for &(ty, count) in RECORDS.iter().skip(number % 2).step_by(2) {
            let sum = |array| {
                each_member(count, |at| {
                    format!("sum = sum * 31 + uint({array}[at + {at}]);")
                })
            };
            agree(
                ty,
                &format!(
                    "uint at = {index}, sum = 0; {}
                    for (uint n = i; n < 200; n += 64) kept[n] = from[n];
                    barrier();
                    if (r % 8 != 0) {{ {} }}
                    result[i] = sum;",
                    sum("from"),
                    sum("kept")
                ),
            );
        }
    }
}

#[test]
fn stores_agree_with_the_interpreter() {
    for &(ty, count) in RECORDS {
        let indices = [
            format!("(i + u) * {count}"),
            format!("i * {} + u", count + 1),
            format!("(63 - i) * {count} + u"),
            format!("(i + u) % 4 * {count} + (i + u) / 4 * {}", 4 * count + 3),
            format!("((i + u) ^ 2) * {count}"),
        ];
        for index in indices {
            let stores = each_member(count, |at| {
                format!("to[at + {at}] = {ty}(r * 77777 + {at});")
            });
            agree(
                ty,
                &format!("uint at = {index}; if (i < 50 || r % 2 == 0) {{ {stores} }}"),
            );
        }
    }
}

#[test]
fn atomics_on_one_address_give_each_lane_its_own_result() {
    for op in ["Add", "Min", "Max", "And", "Or", "Xor"] {
        let body = format!(
            "if (i == 0) result[0] = 0x5555;
            barrier();
            if (r % 3 != 0) result[1 + i] = atomic{op}(result[u], r * r);"
        );
        agree("uint", &body);
    }
}

#[test]
fn a_constant_may_be_loaded_between_the_stores_of_a_record() {
    let source = format!(
        "{PRELUDE}layout(local_size_x = 64) in;
        layout(push_constant) uniform Push {{ uint ones; }};
        void main() {{
            uint i = gl_LocalInvocationIndex;
            result[2 * i] = i;
            result[2 * i + 1] = ones + 7;
        }}"
    );
    let expected: Vec<u32> = (0..64).flat_map(|i| [i, 0x0101_0108]).collect();
    for backend in Backend::available() {
        let found = run(&to_ir(&source), &on(backend), 1, &[0], 128);
        assert_eq!(found, expected, "{backend:?}");
    }
}

#[test]
fn stores_do_not_cross_the_barrier_of_a_subgroup() {
    for subgroup_size in [8, 16, 32] {
        let source = format!(
            "{PRELUDE}layout(local_size_x = {subgroup_size}) in;
            void main() {{
                uint i = gl_LocalInvocationIndex, half_size = {subgroup_size} / 2;
                uint at = i % half_size * 4 + i / half_size;
                result[at] = 1;
                subgroupBarrier();
                result[at + 1] = 2;
            }}"
        );
        let expected = [1, 2, 2, 0].repeat(subgroup_size as usize / 2);
        for backend in Backend::available() {
            let options = Options {
                subgroup_size,
                ..on(backend)
            };
            let found = run(&to_ir(&source), &options, 1, &[0], expected.len());
            assert_eq!(found, expected, "{backend:?}, {subgroup_size}");
        }
    }
}
