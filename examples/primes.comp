#version 450
// Finds the primes below 128. Each invocation tests one number, and a prime's place is the count of those below it.
layout(local_size_x = 128) in;
layout(binding = 0) buffer Result { uint count; uint primes[]; };

shared bool composite[128];

void main() {
    uint n = gl_LocalInvocationIndex;
    bool isComposite = n < 2;
    for (uint factor = 2; factor * factor <= n; factor++) isComposite = isComposite || n % factor == 0;
    composite[n] = isComposite;
    barrier();
    if (isComposite) return;
    uint rank = 0;
    for (uint below = 0; below < n; below++) rank += uint(!composite[below]);
    primes[rank] = n;
    atomicAdd(count, 1);
}
