//! No shader faults, or touches memory outside its bindings. Each buffer lies between pages that may not be
//! touched, once against the one before it and once against the one after it.
#![allow(unsafe_code)]

use glisten_exec::image::{AddressMode, Filter, Format, Image, ImageInfo, Sampler};

use crate::random::Random;
use crate::*;

/// It covers every offset of 32 bits, signed or not, so a wild access cannot land in another mapping.
const GUARD_BYTES: usize = 1 << 33;
/// What lies between a buffer and the guard that it does not touch.
const CANARY: u8 = 0xa5;
const INVOCATIONS: usize = 40;

/// Owns the guards and the open pages between them.
struct Pages {
    _all: region::Allocation,
}

// SAFETY: nothing is done with the pages but to unmap them, which any thread may do.
unsafe impl Send for Pages {}
// SAFETY: as above.
unsafe impl Sync for Pages {}

struct Guarded {
    /// All the open pages.
    open: Memory,
    buffer: std::ops::Range<usize>,
    /// Only the buffer, as an allocation that addresses lead to.
    memory: Memory,
}

impl Guarded {
    fn new(device: &Device, contents: &[u8], is_at_end: bool) -> Guarded {
        let open_bytes = (contents.len() + 1).next_multiple_of(region::page::size());
        let mut all =
            region::alloc(2 * GUARD_BYTES + open_bytes, region::Protection::NONE).unwrap();
        let first = all.as_mut_ptr::<u8>().wrapping_add(GUARD_BYTES);
        let start = if is_at_end {
            open_bytes - contents.len()
        } else {
            0
        };
        let pages = std::sync::Arc::new(Pages { _all: all });
        // SAFETY: the pages are in the allocation, which both memories keep alive. The test never uses both at once.
        let (open, memory) = unsafe {
            region::protect(first, open_bytes, region::Protection::READ_WRITE).unwrap();
            let open = Device::default()
                .heap()
                .import(first, open_bytes, Box::new(pages.clone()));
            let memory = device
                .heap()
                .import(first.add(start), contents.len(), Box::new(pages));
            (open.unwrap(), memory.unwrap())
        };
        open.write().fill(CANARY);
        memory.write().copy_from_slice(contents);
        Guarded {
            open,
            buffer: start..start + contents.len(),
            memory,
        }
    }

    fn is_intact(&self) -> bool {
        let bytes = self.open.read();
        bytes
            .iter()
            .enumerate()
            .all(|(at, &byte)| self.buffer.contains(&at) || byte == CANARY)
    }
}

/// One for each workgroup: around each size of `data`, where a product with a stride wraps, and as floats
/// the infinities, a NaN and the greatest.
fn wild_words() -> Vec<u32> {
    let powers = [16, 26, 27, 28, 29, 30, 31, 32].map(|power| (1u64 << power) as u32);
    let near_powers = powers
        .into_iter()
        .flat_map(|power| [0, 1, 9, 39].map(|less| power.wrapping_sub(less)));
    (0..70)
        .chain([
            255,
            256,
            1000,
            0x7f80_0000,
            0xff80_0000,
            0x7fc0_0000,
            0x7f7f_ffff,
        ])
        .chain(near_powers)
        .collect()
}

/// How a lane's `n` follows from the workgroup's word `w`. The vectorizer treats each in its own way.
const PATTERNS: &[&str] = &[
    "w",
    "w + i",
    "w - i",
    "w + i * 3u",
    "w + i / 4u",
    "min(w + i, w + 5u)",
    "given[g + i]",
];

/// Runs `body` with `n` in each pattern, on `data` at binding 2 and at `address`, and adds up `sum`. What only reads must also
/// give the interpreter's result, which a canary that was read would spoil.
#[track_caller]
fn contain(
    declarations: &str,
    body: &str,
    data_bytes: usize,
    image: Option<(ImageInfo, Sampler)>,
    patterns: &[&str],
) {
    let steps: String = patterns
        .iter()
        .map(|n| format!("if (given[i] != 7u) {{ uint n = {n}; {body} }}\n"))
        .collect();
    let module = to_ir(&format!(
        "{PRELUDE}#extension GL_EXT_buffer_reference : require
         #extension GL_EXT_nonuniform_qualifier : require
         #extension GL_EXT_scalar_block_layout : require
         #extension GL_EXT_shader_atomic_int64 : require
         layout(local_size_x = {INVOCATIONS}) in;
         layout(binding = 3) uniform Address {{ uint64_t address; }};
         {declarations}
         void main() {{
             uint i = gl_LocalInvocationIndex, g = gl_WorkGroupID.x, w = given[g], sum = 0u;
             {steps} result[g * {INVOCATIONS}u + i] = sum;
         }}"
    ));
    let words = wild_words();
    let mut random = Random(1);
    let data: Vec<u8> = (0..data_bytes).map(|_| random.below(64) as u8).collect();
    let contents = [
        words.iter().flat_map(|word| word.to_le_bytes()).collect(),
        vec![0; 4 * INVOCATIONS * words.len()],
        data,
    ];
    let mut expected = None;
    for backend in Backend::available() {
        let mut pipelines = Vec::new();
        // The interpreter checks each access in Rust, so its place in a page cannot matter.
        let places = if backend == Backend::Interpreter {
            1
        } else {
            2
        };
        for is_at_end in [true, false].into_iter().take(places) {
            let device = Device::default();
            let buffers = contents
                .each_ref()
                .map(|bytes| Guarded::new(&device, bytes, is_at_end));
            let [given, result, data] = buffers.each_ref().map(|buffer| buffer.memory.clone());
            let address = device.adopt(data.address().unwrap().to_le_bytes().into());
            let data = match image {
                Some((info, sampler)) => Descriptor::CombinedImageSampler(
                    Image::new(info, data).unwrap().whole(),
                    sampler,
                ),
                None => Descriptor::Buffer(data),
            };
            let buffer = |memory: &Memory| Descriptor::Buffer(memory.clone());
            let sets = sets_of(
                &device,
                (0..).zip([buffer(&given), buffer(&result), data, buffer(&address)]),
            );
            if pipelines.is_empty() {
                let variants = inlined_and_general(&sets, backend);
                let variants = variants.iter().take(1 + usize::from(image.is_some()));
                pipelines.extend(variants.map(|options| compile(&module, options)));
            }
            for pipeline in &pipelines {
                dispatch(&device, &sets, pipeline, words.len() as u32).unwrap();
                assert!(
                    buffers.iter().all(Guarded::is_intact),
                    "{backend:?} writes outside a buffer in: {body}"
                );
                let result = words_of(&result);
                assert!(
                    result == *expected.get_or_insert(result.clone()),
                    "{backend:?} differs in: {body}"
                );
            }
        }
    }
}

/// Of sizes that are no multiple of a row, nor of most elements.
const DATA_BYTES: [usize; 2] = [250, 5];

#[test]
fn wild_indices_stay_in_buffers() {
    let elements = [
        ("uint8_t", ""),
        ("uint16_t", ""),
        ("uint", ""),
        ("uint64_t", ""),
        ("uvec3", ".z"),
        ("uvec4", ".w"),
    ];
    for (ty, last) in elements {
        let block = format!("layout(binding = 2, scalar) buffer Data {{ {ty} data[]; }};");
        for bytes in DATA_BYTES {
            let load = format!(
                "{ty} x = data[n]; sum = sum * 3u + uint(x) + uint(x{last}) + uint(data[int(n) - 1]);"
            );
            contain(&block, &load, bytes, None, PATTERNS);
        }
        contain(
            &block,
            &format!("data[n] = {ty}(i);"),
            DATA_BYTES[0],
            None,
            PATTERNS,
        );
    }
    for ty in ["uint", "uint64_t"] {
        let block = format!("layout(binding = 2) buffer Data {{ {ty} data[]; }};");
        let body =
            format!("atomicAdd(data[n], {ty}(1)); atomicCompSwap(data[n + 1u], {ty}(i), {ty}(2));");
        contain(&block, &body, DATA_BYTES[0], None, PATTERNS);
    }
}

#[test]
fn wild_indices_stay_in_nested_arrays_and_arrays_of_buffers() {
    let block =
        "struct S { mat2 m; uint a[3]; }; layout(binding = 2) buffer Data { S s[]; } data[];";
    let load = "sum += data[0].s[n].a[w] + floatBitsToUint(data[0].s[1].m[n][i]) + data[nonuniformEXT(n)].s[0].a[1];";
    contain(block, load, 250, None, PATTERNS);
    contain(
        block,
        "data[nonuniformEXT(n)].s[i].a[0] = i; data[0].s[w].m[n] = vec2(i);",
        250,
        None,
        PATTERNS,
    );
}

/// These memories are the executor's own, so they have no guards; far indices would fault all the same.
#[test]
fn wild_indices_stay_in_variables() {
    let declarations =
        "layout(push_constant) uniform P { uint pushed[8]; }; const uint TABLE[3] = uint[](3u, 1u, 4u);
                        layout(binding = 2) uniform U { uvec4 fixedData[4]; }; shared uint tile[50];";
    let body = "uint own[5] = uint[](i, 1u, 2u, 3u, w); uvec3 v = uvec3(i); own[n] = 9u; v[n] = 8u;
                sum = sum * 3u + own[n + 1u] + v[n - 1u] + pushed[n] + TABLE[n] + fixedData[n].y;
                tile[n] = 0u; atomicAnd(tile[n + 1u], 0u); sum += tile[n + 2u];";
    contain(declarations, body, 64, None, PATTERNS);
}

#[test]
fn wild_pointers_stay_in_buffers() {
    let declarations = "layout(buffer_reference, buffer_reference_align = 1) buffer Word { uint x; };
                        layout(buffer_reference, buffer_reference_align = 1) buffer Vectors { uvec4 v[]; };";
    // Offsets are not aligned. The guards keep the other buffers farther off than any offset of 32 bits.
    let inside = "(address + int64_t(int(n)))";
    let beyond = "(uint64_t(n | 0x8000u) << 32 | i)";
    for bytes in DATA_BYTES {
        let load = format!(
            "sum = sum * 3u + Word({inside}).x + Vectors({inside}).v[i].w + Word({beyond}).x + Word(uint64_t(n)).x;"
        );
        contain(declarations, &load, bytes, None, PATTERNS);
    }
    let store = format!(
        "Word({inside}).x = i; Vectors(address).v[n] = uvec4(i); Word({beyond}).x = i; atomicAdd(Word({inside} & ~3ul).x, 1u);"
    );
    contain(declarations, &store, DATA_BYTES[0], None, PATTERNS);
}

#[test]
fn wild_coordinates_stay_in_images() {
    // The type, the format, the extent, the layers, the levels, and what is done. `c` and `f` are coordinates.
    let cases = [
        (
            "sampler2D",
            "R8G8B8_UNORM",
            [5, 3, 1],
            1,
            3,
            "READ(textureLod(t, f.xy, f.z) + texelFetch(t, c.xy, c.z))",
        ),
        (
            "sampler2DArray",
            "R8_UNORM",
            [3, 3, 1],
            2,
            1,
            "READ(textureGather(t, f.xyz) + textureLodOffset(t, f.zyx, 0.0, ivec2(7)))",
        ),
        (
            "sampler3D",
            "R16_SFLOAT",
            [3, 2, 3],
            1,
            2,
            "READ(textureGrad(t, f.xyz, f.yzx, f.zxy))",
        ),
        (
            "samplerCubeArray",
            "R32_SFLOAT",
            [2, 2, 1],
            12,
            2,
            "READ(textureLod(t, f, f.y))",
        ),
        (
            "samplerBuffer",
            "R8G8_UNORM",
            [7, 1, 1],
            1,
            1,
            "READ(texelFetch(t, c.x))",
        ),
        (
            "layout(rgba16f) image3D",
            "R16G16B16A16_SFLOAT",
            [3, 2, 3],
            1,
            1,
            "READ(imageLoad(t, c.xyz) + imageLoad(t, c.zxy))",
        ),
        (
            "layout(r8) image2DArray",
            "R8_UNORM",
            [3, 3, 1],
            3,
            1,
            "imageStore(t, c.xyz, f); imageStore(t, c.zxy, f);",
        ),
        (
            "layout(r32ui) uimage2D",
            "R32_UINT",
            [5, 3, 1],
            1,
            1,
            "imageAtomicAdd(t, c.xy, 1u); imageAtomicMax(t, c.zx, i);",
        ),
    ];
    for (number, (ty, format, extent, layers, levels, action)) in cases.into_iter().enumerate() {
        let image = ImageInfo {
            format: Format::from_name(format).unwrap(),
            extent,
            layers,
            levels,
            samples: 1,
        };
        let declarations = format!(
            "#define READ(v) sum = sum * 3u + uint(clamp((v).x, 0.0, 1.0) * 999.0);\nlayout(binding = 2) uniform {ty} t;"
        );
        let body = format!(
            "ivec3 c = ivec3(n, i % 5u - 1u, given[g + i % 3u]);
             vec4 f = vec4(i < 20u ? uintBitsToFloat(n) : float(c.x) / 8.0, vec2(c.yz) / 4.0, uintBitsToFloat(w)); {action}"
        );
        let address_modes = std::array::from_fn(|axis| {
            AddressMode::ALL[(2 * number + axis) % AddressMode::ALL.len()]
        });
        let [mag_filter, min_filter, mip_filter] = [Filter::Linear; 3];
        let sampler = Sampler {
            mag_filter,
            min_filter,
            mip_filter,
            address_modes,
            max_lod: 16.0,
            ..Sampler::default()
        };
        contain(
            &declarations,
            &body,
            image.bytes() as usize,
            Some((image, sampler)),
            &PATTERNS[1..2],
        );
    }
}

#[test]
fn no_division_traps() {
    for (ty, bits) in [("int8_t", 8), ("int16_t", 16), ("int", 32), ("int64_t", 64)] {
        let body = format!(
            "{ty} d = {ty}(int(n)), least = {ty}(w | 1u) << {top}; u{ty} u = u{ty}(least);
             sum = sum * 3u + uint(least / d) + uint(least % d) + uint(u / u{ty}(d)) + uint(u % u{ty}(d));",
            top = bits - 1
        );
        contain("", &body, 4, None, &PATTERNS[..2]);
    }
}
