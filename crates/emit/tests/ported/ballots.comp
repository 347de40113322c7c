#version 450
// words: 1 2 1 1 2 1 3 4 1
#extension GL_KHR_shader_subgroup_ballot : require
layout(binding = 0) buffer Out { uint o[]; };
layout(local_size_x = 4) in;
void main() {
    uvec4 first = subgroupBallot(gl_SubgroupInvocationID < 3u);
    uvec4 rest = ~subgroupBallot(gl_SubgroupInvocationID < 1u);
    bool isMine = subgroupInverseBallot(first);
    if (gl_SubgroupInvocationID != 2u) return;
    o[0] = uint(subgroupBallotFindMSB(rest) == gl_SubgroupSize - 1u);
    o[1] = subgroupBallotInclusiveBitCount(rest);
    o[2] = subgroupBallotExclusiveBitCount(rest);
    o[3] = subgroupBallotFindLSB(rest);
    o[4] = subgroupBallotFindMSB(first);
    o[5] = uint(isMine);
    o[6] = gl_SubgroupLtMask.x;
    o[7] = gl_SubgroupEqMask.x;
    o[8] = uint(subgroupBallotBitCount(gl_SubgroupGtMask) == gl_SubgroupSize - 3u);
}
