// -T cs_6_6
// Ranges are numbered as declared; then come the members of structs, and texture buffers.
struct Material { Texture2D maps[2]; float gain; };
struct Value { float4 v; };
tbuffer Table { float4 entry; };
Material material;
Texture2D first, unused : register(t0), placed : register(t3), grid[2][3];
Texture2D<unorm float2> endless[] : register(t0, space1);
Texture2DMS<int2, 4> samples;
Buffer<bool> switches;
ConstantBuffer<Value> values[2] : register(b1);
cbuffer Late { uint2 at; };
RWStructuredBuffer<float4> counted;
globallycoherent RWByteAddressBuffer raw : register(u0);
RWTexture2D<float4> many[8];

[numthreads(8, 4, 2)] [WaveSize(32)]
void main() {
    Texture2D heap = ResourceDescriptorHeap[at.x];
    counted[counted.IncrementCounter()] = heap[at] + material.maps[1][at] + first[at] + placed[at] + grid[1][2][at]
        + endless[at.y][at].x + samples.Load(at, 1).x + switches[0] + entry + values[1].v + raw.Load(0) + many[3][at];
}
