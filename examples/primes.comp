#version 450
// Finds the primes below 128 with a sieve in shared memory, then packs them with a prefix count.
layout(local_size_x = 128) in;
layout(binding = 0) buffer Result { uint count; uint primes[]; };

shared bool composite[128];

void main() {
    uint n = gl_LocalInvocationIndex;
    composite[n] = n < 2;
    barrier();
    for (uint multiple = n * n; n >= 2 && multiple < 128; multiple += n) composite[multiple] = true;
    barrier();
    if (composite[n]) return;
    uint rank = 0;
    for (uint below = 0; below < n; below++) rank += uint(!composite[below]);
    primes[rank] = n;
    atomicAdd(count, 1);
}
