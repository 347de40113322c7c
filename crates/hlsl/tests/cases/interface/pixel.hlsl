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
