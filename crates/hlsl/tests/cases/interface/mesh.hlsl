// options: ms_6_5
struct Vertex { float4 position : SV_Position; float2 uv : UV; };
struct Primitive { uint layer : SV_RenderTargetArrayIndex; float shade : SHADE; };
void place(out Vertex all[3], uint index) { all[index].position = index; }
[outputtopology("triangle")] [numthreads(3, 1, 1)]
void main(uint id : SV_GroupIndex, out vertices Vertex all[3], out indices uint3 corners[1], out primitives Primitive faces[1]) {
    SetMeshOutputCounts(3, 1);
    place(all, id);
    corners[0] = uint3(0, 1, 2);
    faces[0] = (Primitive)0;
}
// ---- result
Mesh main [OutputTrianglesEXT, OutputVertices, OutputPrimitivesEXT]
Output PrimitiveTriangleIndicesEXT
Input LocalInvocationIndex
Output Position
Output out.var.UV Location=0
Output Layer PerPrimitiveEXT
Output out.var.SHADE Location=1 PerPrimitiveEXT
