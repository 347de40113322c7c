//! The names that a shader may not declare: keywords, reserved words, types, macros, and the built-in
//! functions whose overloads a function of the shader's could collide with.

fn among(name: &str, lists: &[&str]) -> bool {
    lists
        .iter()
        .any(|list| list.split_ascii_whitespace().any(|word| word == name))
}

/// A name without a size such as `3` or `2x4` at its end.
fn stem(name: &str) -> &str {
    let is_size = |c| ('1'..='4').contains(&c);
    let rest = name.strip_suffix(is_size);
    rest.and_then(|rest| rest.strip_suffix('x')?.strip_suffix(is_size))
        .or(rest)
        .unwrap_or(name)
}

/// Keywords and functions that all four languages have.
const COMMON: &str = "main break case class const continue default do else enum extern false for goto if inline namespace \
    return static struct switch template this true typedef union using volatile while asm public bool \
    abs acos all any asin atan ceil clamp cos cosh cross determinant distance dot exp exp2 floor fma frexp fwidth ldexp \
    length log log2 max min modf normalize pow reflect refract round sign sin sinh smoothstep sqrt step tan tanh \
    transpose trunc";

const C_WORDS: &str =
    "void float double int uint half long short unsigned sizeof defined faceforward isinf isnan";

const CPP_WORDS: &str = "auto catch char const_cast delete dynamic_cast explicit friend mutable new operator private protected \
    register reinterpret_cast signed static_cast throw try typename virtual and or not xor atan2 fmod log10 rsqrt saturate \
    select sincos matrix vector sampler texture";

pub fn in_glsl(name: &str) -> bool {
    const WORDS: &str = "attribute uniform varying buffer shared coherent restrict readonly writeonly layout centroid flat smooth \
        noperspective patch sample subroutine in out inout invariant precise discard demote lowp mediump highp precision \
        common partition active resource noinline external interface fixed superp input output filter cast packed \
        atomic_uint sampler samplerShadow nonuniformEXT rayQueryEXT accelerationStructureEXT VULKAN nonprivate \
        terminateInvocation devicecoherent workgroupcoherent subgroupcoherent queuefamilycoherent \
        acosh asinh atanh degrees radians inversesqrt fract mod mix roundEven inverse outerProduct matrixCompMult not equal \
        notEqual lessThan lessThanEqual greaterThan greaterThanEqual barrier texture findLSB findMSB bitCount \
        uaddCarry usubBorrow umulExtended imulExtended noise1 noise2 noise3 noise4 EmitVertex EndPrimitive \
        anyInvocation allInvocations allInvocationsEqual groupMemoryBarrier ftransform \
        floatBitsToInt floatBitsToUint intBitsToFloat uintBitsToFloat bitfieldExtract bitfieldInsert bitfieldReverse";
    const SIZED: &str = "vec ivec uvec bvec dvec hvec fvec f16vec f32vec f64vec i8vec u8vec i16vec u16vec i32vec u32vec i64vec u64vec \
        mat dmat f16mat f32mat f64mat";
    // Families in which a capital or a digit follows.
    const FAMILIES: &str = "sampler isampler usampler texture itexture utexture image iimage uimage subpass isubpass usubpass texel \
        shadow1 shadow2 atomic memoryBarrier interpolateAt dF packU packS packH packD unpack subgroup";
    const ENDINGS: &str = "1D 2D 3D Cube Buffer Input Load Store Atomic Size Samples Query Lod Offset Proj Grad Gather Fetch D \
        Add Min Max And Or Xor Exchange CompSwap Counter Shared Image Centroid Sample norm nor alf ouble Unorm Snorm Half Double";
    let in_family = |family: &str| {
        name.strip_prefix(family)
            .is_some_and(|rest| ENDINGS.split(' ').any(|ending| rest.starts_with(ending)))
    };
    among(name, &[COMMON, C_WORDS, WORDS])
        || stem(name) != name && among(stem(name), &[SIZED])
        || is_sized_scalar(name)
        || name.starts_with("dFd")
        || name.starts_with("fwidth")
        || FAMILIES.split_ascii_whitespace().any(in_family)
}

/// `uint16_t` and its like.
fn is_sized_scalar(name: &str) -> bool {
    name.strip_suffix("_t").is_some_and(|rest| {
        matches!(
            rest.trim_end_matches(|c: char| c.is_ascii_digit()),
            "int" | "uint" | "float"
        )
    })
}

pub fn in_hlsl(name: &str) -> bool {
    const WORDS: &str = "asm_fragment cbuffer tbuffer centroid column_major row_major compile compile_fragment discard export fxgroup \
        groupshared globallycoherent in out inout interface line lineadj linear nointerpolation noperspective packoffset pass \
        pixelfragment vertexfragment point precise sample shared snorm unorm stateblock stateblock_state string technique \
        technique10 technique11 triangle triangleadj uniform sampler_state NULL indices vertices primitives payload center \
        Buffer ByteAddressBuffer ConstantBuffer TextureBuffer StructuredBuffer AppendStructuredBuffer ConsumeStructuredBuffer \
        InputPatch OutputPatch PointStream LineStream TriangleStream SamplerState SamplerComparisonState BlendState \
        DepthStencilState DepthStencilView RasterizerState RenderTargetView CompileShader ComputeShader DomainShader \
        GeometryShader HullShader PixelShader VertexShader Texture Pass Technique RayDesc RayQuery SubpassInput \
        sampler1D sampler2D sampler3D samplerCUBE texture1D texture2D texture3D textureCUBE tex1D tex2D tex3D texCUBE \
        abort asdouble asfloat asint asuint clip countbits ddx ddy degrees radians dst f16tof32 f32tof16 firstbithigh \
        firstbitlow frac isfinite lerp lit mad mul noise printf rcp reversebits";
    const SIZED: &str =
        "bool int uint dword half float double min16float min10float min16int min12int min16uint";
    const FAMILIES: &str = "Texture1D Texture2D Texture3D TextureCube RWTexture RWBuffer RWByteAddress RWStructured RasterizerOrdered Interlocked";
    among(name, &[COMMON, C_WORDS, CPP_WORDS, WORDS])
        || among(stem(name), &[SIZED])
        || is_sized_scalar(stem(name))
        || FAMILIES.split(' ').any(|family| name.starts_with(family))
}

/// At file scope, any name from `metal` would be ambiguous.
pub fn in_msl(name: &str) -> bool {
    const WORDS: &str = "alignas alignof and_eq bitand bitor char16_t char32_t compl constexpr decltype export noexcept not_eq nullptr \
        or_eq static_assert thread_local typeid wchar_t xor_eq kernel vertex fragment compute device constant thread \
        threadgroup threadgroup_imageblock ray_data object_data metal std vec packed_vec array array_ref access component \
        level bias gradient2d gradient3d gradientcube min_lod_clamp address filter mip_filter coord compare_func border_color \
        atomic memory_order mem_flags simd_vote interpolant uniform mesh mesh_grid_properties topology visible precise fast simd size_t ptrdiff_t \
        as_type assert is_function_constant_defined discard_fragment numeric_limits NULL INFINITY NAN MAXFLOAT HUGE_VALF \
        M_E M_PI M_PI_2 M_PI_4 M_1_PI M_2_PI M_SQRT2 M_LN2 M_LN10 M_LOG2E M_LOG10E M_2_SQRTPI CHAR_BIT MAXHALF MAXBFLOAT \
        absdiff acosh addsat asinh atanh clz copysign cospi ctz dfdx dfdy distance_squared divide exp10 extract_bits fabs \
        fdim fmax fmax3 fmedian3 fmin fmin3 fract hadd ilogb insert_bits isfinite isnormal isordered isunordered \
        length_squared mad24 madhi madsat max3 median3 min3 mix mul24 mulhi nextafter popcount powr reverse_bits rhadd \
        rint rotate signbit sinpi subsat tanpi";
    const SIZED: &str = "bool char uchar short ushort int uint long ulong half float bfloat";
    const FAMILIES: &str = "texture1d texture2d texture3d texturecube texture_buffer depth2d depthcube atomic_ simd_ quad_ \
        memory_order_ pack_float unpack_ FLT_ HALF_ DBL_ BFLT_ FP_ HUGE_VAL METAL_ ATOMIC_ M_SQRT";
    const LIMITED: &str = "CHAR SCHAR UCHAR SHRT USHRT INT UINT LONG ULONG LLONG ULLONG SIZE INTPTR UINTPTR PTRDIFF \
        INT8 INT16 INT32 INT64 UINT8 UINT16 UINT32 UINT64";
    let limited = name.strip_suffix("_MAX").or(name.strip_suffix("_MIN"));
    among(name, &[COMMON, C_WORDS, CPP_WORDS, WORDS])
        || among(stem(name.strip_prefix("packed_").unwrap_or(name)), &[SIZED])
        || is_sized_scalar(name)
        || limited.is_some_and(|ty| among(ty, &[LIMITED]))
        || name.starts_with("M_") && (name.ends_with("_F") || name.ends_with("_H"))
        || FAMILIES
            .split_ascii_whitespace()
            .any(|family| name.starts_with(family))
}

pub fn in_wgsl(name: &str) -> bool {
    const WORDS: &str = "alias const_assert continuing diagnostic discard enable fn let loop override requires var \
        NULL Self abstract active alignas alignof as asm_fragment async attribute auto await become binding_array cast catch \
        co_await co_return co_yield coherent column_major common compile compile_fragment concept const_cast consteval \
        constexpr constinit crate debugger decltype delete demote demote_to_helper dynamic_cast explicit export extends \
        external fallthrough filter final finally friend from fxgroup get groupshared highp impl implements import \
        instanceof interface layout lowp macro macro_rules match mediump meta mod module move mut mutable new nil noexcept \
        noinline nointerpolation non_coherent noncoherent noperspective null nullptr of operator package packoffset \
        partition pass patch pixelfragment precise precision premerge priv protected pub readonly ref regardless register \
        reinterpret_cast require resource restrict self set shared sizeof smooth snorm static_assert static_cast std \
        subroutine super target thread_local throw trait try type typeid typename typeof unless unorm unsafe unsized use \
        varying virtual wgsl where with writeonly yield \
        f16 f32 f64 i16 i32 i64 u16 u32 u64 array atomic ptr sampler sampler_comparison bitcast select function private \
        workgroup uniform storage immediate push_constant read write read_write acceleration_structure ray_query";
    const SIZED: &str = "vec mat";
    let sized = name.strip_suffix(['f', 'h', 'i', 'u']).unwrap_or(name);
    among(name, &[COMMON, WORDS])
        || stem(sized) != sized && among(stem(sized), &[SIZED])
        || [
            "texture_1d",
            "texture_2d",
            "texture_3d",
            "texture_cube",
            "texture_depth_",
            "texture_storage_",
            "texture_multisampled_",
            "texture_external",
        ]
        .iter()
        .any(|family| name.starts_with(family))
}
