// options: slang
RWTexture2D<float4> written;
Texture2D<float4> read;
void store(int2 place) {
    written.Store(place, float4(1));
    read.Store(place, float4(1)); // error
}
// ---- result
6: error[no-member]: `Texture2D<float4>` has no method `Store`
