// options: hs_6_0
struct Point { float3 place : PLACE; float3 color : COLOR; };
struct Constants { float edges[3] : SV_TessFactor; float inside : SV_InsideTessFactor; float2 extra : EXTRA; };
Constants constants(OutputPatch<Point, 3> patch, uint id : SV_PrimitiveID) { return (Constants)patch[1].place.x; }
[domain("tri")] [partitioning("integer")] [outputtopology("triangle_cw")]
[outputcontrolpoints(3)] [patchconstantfunc("constants")]
Point main(InputPatch<Point, 3> patch, uint index : SV_OutputControlPointID) { return patch[index]; }
// ---- result
TessControl main [Triangles, SpacingEqual, VertexOrderCw, OutputVertices]
Output out.var.PLACE Location=2
Output out.var.COLOR Location=0
Input in.var.PLACE Location=0
Input in.var.COLOR Location=1
Input InvocationId
Output TessLevelOuter Patch
Output TessLevelInner Patch
Output out.var.EXTRA Location=1 Patch
Input PrimitiveId
