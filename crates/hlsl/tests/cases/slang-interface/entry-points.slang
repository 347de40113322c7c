// options: slang
struct Varyings { float4 position : SV_Position; float2 uv; int layer; }

[shader("vertex")]
Varyings place(float3 position, uint id : SV_VulkanVertexID) { return { float4(position, 1), position.xy, id }; }

[shader("fragment")]
float4 paint(Varyings input) { return float4(input.uv, input.layer, 1); }
// ---- result
Vertex place []
Fragment paint [OriginUpperLeft]
Output Position
Output out.var.1 Location=0
Output out.var.2 Location=1
Input in.var.3 Location=0
Input VertexIndex
Output out.var.0 Location=0
Input FragCoord
Input in.var.2 Location=0
Input in.var.3 Location=1 Flat
