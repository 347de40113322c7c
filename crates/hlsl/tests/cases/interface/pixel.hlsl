// options: ps_6_0
struct Input {
    float4 position : SV_Position;
    float2x2 turn : TURN;
    noperspective centroid float2 uv : TEXCOORD3;
    uint id : ID;
    float2 near : SV_ClipDistance1;
    float far : sv_clipdistance0;
};
[earlydepthstencil]
float4 main(Input input, bool front : SV_IsFrontFace, out float depth : SV_DepthGreaterEqual) : SV_Target2 {
    depth = 0;
    return 1;
}
// ---- result
Fragment main [OriginUpperLeft, EarlyFragmentTests, DepthReplacing, DepthGreater]
Output out.var.SV_Target2 Location=2
Input FragCoord
Input in.var.TURN Location=0
Input in.var.TEXCOORD3 Location=2 Centroid NoPerspective
Input in.var.ID Location=3 Flat
Input ClipDistance
Input FrontFacing
Output FragDepth
