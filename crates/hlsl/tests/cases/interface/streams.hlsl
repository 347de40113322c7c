// options: gs_6_0
struct Corner { float4 position : SV_Position; float weight : WEIGHT; };
struct Extra { float2 weight : WEIGHT; };
[maxvertexcount(2)]
void main(point Corner corners[1], inout PointStream<Corner> first, inout PointStream<Extra> second) {
    first.Append(corners[0]);
    second.Append((Extra)1);
}
// ---- result
Geometry main [OutputVertices, Invocations, InputPoints, OutputPoints]
Input Position
Input in.var.WEIGHT Location=0
Output Position
Output out.var.WEIGHT Location=0
Output out.var.WEIGHT Location=1 Stream=1
