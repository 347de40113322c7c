// options: slang
// A location for each of four columns, and then for each of three rows.
struct Instance { float3x4 place; row_major float3x4 turn; float4 position; }

[shader("vertex")]
float4 main(Instance own) : SV_Position { return float4(mul(own.place + own.turn, own.position), 1); }
// ---- result
Vertex main []
Output Position
Input in.var.1 Location=0
Input in.var.2 Location=4
Input in.var.3 Location=7
