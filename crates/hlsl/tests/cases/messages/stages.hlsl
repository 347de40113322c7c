// options: vs_6_0
Texture2D image;
SamplerState state;
void unreached() { discard; }
float4 fetch() { return image.Sample(state, 0); } // error
int forever(int n) { return forever(n); } // error
float4 main() : SV_Position { return fetch() + forever(1); }
// ---- result
5: error[unavailable]: `Sample` takes derivatives, and so cannot be used in a vertex shader
6: error[recursion]: this call of `forever` is recursive
