#version 450
// Operands are evaluated from left to right, and only when GLSL says so.
layout(binding = 0) buffer Data { int words[]; };

int counter;
int next() { return ++counter; }
int bump(inout int x) { x += 10; return x; }
int pair(int a, int b) { return a * 100 + b; }
void swap(inout int a, inout int b) { int t = a; a = b; b = t; }
void both(out int a, out int b) { a = 1; b = 2; }
int clobber(int x) { x *= 2; return x + words[0]++; }

void main() {
    counter = words[1] & 7;
    int i = words[2] & 3, local[4] = int[](1, 2, 3, 4);
    words[8] = pair(next(), next());
    words[9] = counter + next() * counter;
    words[10] = i + bump(i) - i;
    i &= 1;
    local[i++] = i;
    local[i] += local[--i];
    words[11] = pair(local[0], local[1]) + local[2];
    words[12] = words[3] > 3 && next() > 2 || next() > 100 ? next() : -next();
    words[13] = counter;
    swap(local[0], local[i]);
    swap(i, counter);
    both(i, i);
    words[14] = local[0] * 10 + i + counter;
    words[15] = words[0] + clobber(words[0]) + words[0];
    ivec4 v = ivec4(words[4], words[5], words[6], words[7]);
    v.xy = v.yx;
    v.zw += v.wz;
    v.yzw = v.xyz;
    words[16] = v.x + 3 * v.y + 5 * v.z + 7 * v.w;
    int before = atomicAdd(words[17], 5);
    words[18] = words[17] - atomicCompSwap(words[17], before + 5, 9) + words[17];
}
