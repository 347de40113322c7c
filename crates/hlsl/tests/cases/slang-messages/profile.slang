// options: restrict=hlsl+sm_5_0
RWStructuredBuffer<uint> results;
uint sum(uint value) { return WaveActiveSum(value); }

[numthreads(1, 1, 1)]
void main() { results[0] = sum(1); } // error
// ---- result
6: error[capability]: `main` needs hlsl + sm_6_0, which is more than the profile has
  6: `main` uses `sum` here
  3: `sum` uses `WaveActiveSum` here
