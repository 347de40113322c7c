#version 450
#extension GL_EXT_scalar_block_layout : require
// Layouts that no language has all of: each byte must stay where it is.
struct Small { float x; };
struct Mixed { vec3 a; float b; vec2 c[2]; bool d; };

layout(binding = 0, std140) buffer Wide {
    float scalars[3];
    Small smalls[2];
    mat2 square;
    layout(row_major) mat2x3 turned;
    Mixed mixed[2];
    layout(offset = 400) vec3 late;
    int count;
};

layout(binding = 1, scalar) buffer Tight {
    float first;
    vec3 points[3];
    layout(row_major) mat3 rows;
    Mixed tight;
    vec2 rest[];
};

layout(binding = 2, std140) uniform Given {
    float weights[2];
    layout(row_major) mat3x2 basis;
    Small small;
    float after;
    Mixed given;
};

void main() {
    int i = count & 1;
    Mixed copy = mixed[i];
    copy.c[i] += square[1] + basis[i + 1] * weights[i];
    copy.d = !copy.d && given.d;
    mixed[1 - i] = tight;
    tight = copy;
    scalars = float[](points[i].y, rows[i][2], turned[1][i] + after);
    smalls[i] = small;
    square = mat2(turned) * square;
    turned[i] = rows * points[2] + given.a;
    rows[1] = late;
    late = points[i + 1];
    points[0].zx = rest[i + 2] + given.c[1];
    first = float(rest.length());
}
