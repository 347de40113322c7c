//! Makes race-free, terminating compute shaders from a seed.

/// The words of output that each invocation owns.
pub const WORDS: usize = 8;

pub struct Random(pub u64);

impl Random {
    /// SplitMix64.
    pub fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ mixed >> 31
    }

    pub fn below(&mut self, limit: usize) -> usize {
        (self.next() % limit as u64) as usize
    }

    pub fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())]
    }
}

pub struct Program {
    pub source: String,
    pub invocations: usize,
    /// Whether the result is the same however multiplications and additions are fused.
    pub is_exact: bool,
}

#[derive(Clone, Copy, Default)]
struct Place {
    depth: usize,
    loops: usize,
    in_switch: bool,
    /// Every invocation of the workgroup is here, so there may be a barrier but no exit.
    together: bool,
}

struct Generator {
    random: Random,
    functions: usize,
    in_main: bool,
    floats: bool,
    barriers: bool,
}

/// In a template, `#` is an expression, `$` one that is uniform, `?` a condition and `@` a variable.
const EXPRESSIONS: &[&str] = &[
    "(# + #)",
    "(# - #)",
    "(# * #)",
    "(# ^ #)",
    "(# & #)",
    "(# | #)",
    "(# >> (# & 31u))",
    "(# << 3)",
    "(# / (# | 1u))",
    "(# % 7u)",
    "(# / 16u)",
    "(# & 15u)",
    "uint(int(#) / -5)",
    "uint(int(#) >> 2)",
    "min(#, #)",
    "uint(max(int(#), 3))",
    "((?) ~ # : #)",
    "given[#]",
    "given[# % 64u]",
    "given[id + $]",
    "given[id * 2u + 1u]",
    "(given[id * 3u] ^ given[id * 3u + 2u])",
    "(quads[id].x + quads[id].w * quads[id + $].y)",
    "given[min(id + 3u, 40u)]",
    "given[$]",
    "own[# & 3u]",
    "own[$ & 3u]",
    "TABLE[# % 5u]",
    "pair[# & 1u]",
    "uint(bitCount(#))",
    "uint(?)",
    "(id + $)",
    "($ * 3u)",
    "uint((uint64_t(#) * uint64_t(#) + 5ul) >> 29)",
    "uint(int16_t(#) * int16_t(#))",
    "uint(uint8_t(#) + uint8_t(200))",
    "subgroupAdd(#)",
    "subgroupExclusiveXor(#)",
    "subgroupInclusiveMax(#)",
    "subgroupClusteredOr(#, 4u)",
    "subgroupBroadcastFirst(#)",
    "subgroupBallotBitCount(subgroupBallot(?))",
];
const FLOAT_EXPRESSIONS: &[&str] = &[
    "uint(float(# & 1023u) * 0.37 + float(# & 255u))",
    "uint(100.0 + 99.0 * sin(float(# & 255u)))",
    "uint(sqrt(float(#)))",
    "uint(subgroupAdd(float(# & 4095u) * 0.1))",
    "uint(double(#) * 0.3lf)",
    "uint(float16_t(# & 63u) * 1.7hf)",
];
const CONDITIONS: &[&str] = &[
    "# < #",
    "(# & 1u) == 0u",
    "int(#) >= 9",
    "$ > 2u",
    "($ & 1u) == 0u",
    "id % 3u == 1u",
    "id < 8u + $",
    "(?) && (?)",
    "(?) || (?)",
    "!(?)",
    "flag",
    "subgroupAny(?)",
    "subgroupElect()",
];
const SIMPLE: &[&str] = &[
    "@ = #;",
    "@ += #;",
    "@ = @ * 5u + #;",
    "@ = $;",
    "@ = id + $;",
    "flag = ?;",
    "own[# & 3u] = #;",
    "own[$ & 3u] ^= #;",
    "pair.yx = uvec2(#, pair.y);",
    "result[id * 8u + 4u + (# & 3u)] += #;",
    "result[id * 8u + 5u] ^= #;",
    "trail = trail * 3u + #;",
    "records[id * 2u + 1u] = uvec4(#, a, b, #);",
    "atomicAdd(result[total * 8u], #);",
    "result[total * 8u + 1u + id] += #;",
];

pub fn program(seed: u64) -> Program {
    let mut random = Random(seed);
    let [x, y] = random.pick(&[[1, 1], [5, 1], [8, 1], [16, 1], [8, 4], [24, 1], [3, 7], [16, 3], [70, 1]]);
    let (floats, barriers) = (random.below(3) == 0, random.below(3) == 0);
    let mut this = Generator { random, functions: 0, in_main: false, floats, barriers };
    let mut source = format!(
        "{}layout(local_size_x = {x}, local_size_y = {y}) in;\nconst uint SIZE = {}u, TABLE[5] = uint[](3u, 1u, 4u, 1u, 5u);\n\
         layout(binding = 0) buffer Quads {{ uvec4 quads[]; }};\nlayout(binding = 1) buffer Records {{ uvec4 records[]; }};\n\
         shared uint tile[SIZE];\nuint trail = 1u;\n#define id (gl_WorkGroupID.x * SIZE + gl_LocalInvocationID.y * {x}u + gl_LocalInvocationID.x)\n\
         #define total (gl_NumWorkGroups.x * SIZE)\n",
        super::PRELUDE,
        x * y
    );
    let locals = "uint c = 2u, i0 = 0u, i1 = 0u, i2 = 0u, own[4] = uint[](a, 1u, b, 3u); uvec2 pair = uvec2(b, 9u); bool flag = false;";
    for index in 0..this.random.below(4) {
        source += &format!(
            "uint f{index}(uint a, inout uint b) {{\n{locals}\n{}return a + c + own[1];\n}}\n",
            this.block(Place::default())
        );
        this.functions += 1;
    }
    this.in_main = true;
    let body: String = (0..3).map(|_| this.block(Place { together: barriers, ..Place::default() })).collect();
    source += &format!(
        "void main() {{\nuint a = given[id], b = id;\n{locals}\n{body}\
         result[id * 8u] = a + i0; result[id * 8u + 1u] = b + i1; result[id * 8u + 2u] = c + uint(flag) + pair.x;\n\
         result[id * 8u + 3u] = trail + own[0] + own[1] + own[2] + own[3];\n}}\n"
    );
    Program { source, invocations: x * y, is_exact: !floats }
}

impl Generator {
    fn fill(&mut self, template: &str, depth: usize) -> String {
        let hole = |character| match character {
            '#' if depth == 0 || self.random.below(4) == 0 => {
                self.random.pick(&["a", "b", "c", "id", "i0", "i1", "7u", "trail", "0xfffffff9u"]).into()
            }
            '#' => {
                let pool =
                    if self.floats && self.random.below(5) == 0 { FLOAT_EXPRESSIONS } else { EXPRESSIONS };
                let template = self.random.pick(pool);
                self.fill(template, depth - 1)
            }
            '?' => {
                let template = self.random.pick(&CONDITIONS[..if depth == 0 { 7 } else { CONDITIONS.len() }]);
                self.fill(template, depth.saturating_sub(1))
            }
            '$' => self.random.pick(&["2u", "gl_WorkGroupID.x", "(given[1] & 3u)", "i0", "i1", "i2"]).into(),
            '@' => self.random.pick(&["a", "b", "c"]).into(),
            '~' => "?".into(),
            other => String::from(other),
        };
        template.chars().map(hole).collect()
    }

    fn block(&mut self, place: Place) -> String {
        (0..=self.random.below(3))
            .map(|_| self.statement(Place { depth: place.depth + 1, ..place }) + "\n")
            .collect()
    }

    fn statement(&mut self, place: Place) -> String {
        let apart = Place { together: false, ..place };
        match self.random.below(if place.depth > 4 { 6 } else { 14 }) {
            3 if place.together => {
                self.fill("tile[gl_LocalInvocationIndex] = #; barrier(); @ += tile[# % SIZE]; barrier();", 1)
            }
            3 | 4 if !place.together => self.exit(place),
            5 if self.functions > 0 => {
                let callee = self.random.below(self.functions);
                self.fill(&format!("@ ^= f{callee}(#, @);"), 1)
            }
            6 | 7 => format!("{} {{\n{}}}", self.fill("if (?)", 2), self.block(apart)),
            8 | 9 => format!(
                "{} {{\n{}}} else {{\n{}}}",
                self.fill("if (?)", 2),
                self.block(apart),
                self.block(apart)
            ),
            10 => self.switch(Place { in_switch: true, ..apart }),
            11..14 if place.loops < 3 => self.repeat(place),
            _ => {
                let template = self.random.pick(SIMPLE);
                self.fill(template, 3)
            }
        }
    }

    fn exit(&mut self, place: Place) -> String {
        let exit = match self.random.below(5) {
            0 | 1 if place.loops > 0 || place.in_switch => "break;",
            2 | 3 if place.loops > 0 => "continue;",
            _ if !self.in_main => "return #;",
            _ if !self.barriers => "{ result[id * 8u] = #; return; }",
            _ => "c++;",
        };
        let guard = self.random.pick(&["if (?) ", "if (?) ", "if (?) @ += 3u; else ", "if (?) if (?) ", ""]);
        self.fill(&format!("{}{exit}", if place.depth == 1 { "if (id % 5u == (# & 7u)) " } else { guard }), 1)
    }

    fn switch(&mut self, place: Place) -> String {
        let mut labels = vec!["case 0u:", "case 1u: case 4u:", "case 2u:", "default:"];
        let selector = self.random.pick(&["switch (# % 5u) {\n", "switch ($) {\n"]);
        let mut text = self.fill(selector, 1);
        for _ in 0..=self.random.below(4) {
            let label = labels.remove(self.random.below(labels.len()));
            text +=
                &format!("{label}\n{}{}", self.block(place), self.random.pick(&["break;\n", "break;\n", ""]));
        }
        text + "}"
    }

    fn repeat(&mut self, place: Place) -> String {
        let together = place.together && self.random.below(2) == 0;
        let limits = ["3u", "(given[2] & 3u)", "(# & 3u)", "(id & 3u)"];
        let (i, limit) =
            (format!("i{}", place.loops), self.random.pick(&limits[..if together { 2 } else { 4 }]));
        let (limit, body) =
            (self.fill(limit, 1), self.block(Place { loops: place.loops + 1, together, ..place }));
        match self.random.below(4) {
            0 => format!("{i} = 0u; do {{\n{body}}} while (++{i} < {limit});"),
            1 => format!("{i} = 0u; while (true) {{ if ({i}++ >= {limit}) break;\n{body}}}"),
            _ => format!("for ({i} = 0u; {i} < {limit}; {i}++) {{\n{body}}}"),
        }
    }
}
