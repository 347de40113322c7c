#version 450
// words: 10 10 10 10
layout(binding = 0) buffer Out { uint o[]; };
layout(local_size_x = 4) in;
shared uint part[4];
struct Job { uint lane; uint count; };
void describe(out Job job) { job = Job(gl_LocalInvocationID.x, gl_WorkGroupID.x + 2u); }
uint total(Job job) {
    for (uint step = job.count; step > 0u; step >>= 1) {
        barrier();
        if (job.lane < step) part[job.lane] += part[job.lane + step];
    }
    barrier();
    return part[0];
}
void main() {
    Job job;
    describe(job);
    if (gl_GlobalInvocationID.y > 0u) return;
    part[job.lane] = job.lane + 1u;
    o[job.lane] = total(job);
}
