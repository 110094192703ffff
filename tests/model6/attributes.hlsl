// ps_6_0
// has OpDecorate %paint DescriptorSet 2
// has OpDecorate %paint Binding 7
// has OpDecorate %counted_counter Binding 9
// has OpDecorate %uv Location 5
// has OpDecorate %second Index 1
// has OpDecorate %second Location 0
// has OpTypeSampledImage
// has OpVariable %_ptr_PushConstant
// has Offset 64
// has SpecId 4
// has OpSpecConstant %float 1.5
// has OpSpecConstantTrue
// has Rgba16f
// has SubpassData
// has OpDecorate %depth InputAttachmentIndex 1
// lacks OpTypeSampler
struct Push { [[vk::offset(64)]] float4 tint; };
[[vk::push_constant]] Push push;
[[vk::constant_id(4)]] const float gain = 1.5;
[[vk::constant_id(5)]] const bool is_lit = true;
[[vk::binding(7, 2), vk::combinedImageSampler]] Texture2D paint;
[[vk::binding(7, 2)]] [[vk::combinedImageSampler]] SamplerState smooth;
[[vk::binding(8), vk::counter_binding(9)]] RWStructuredBuffer<uint> counted;
[[vk::image_format("rgba16f")]] RWTexture2D<float4> image;
[[vk::input_attachment_index(1)]] SubpassInput<float> depth;

[[vk::location(0), vk::index(0)]]
float4 main([[vk::location(5)]] float2 uv : UV,
            [[vk::location(0), vk::index(1)]] out float4 second : SV_Target1) : SV_Target0
{
    second = image[uint2(counted.IncrementCounter(), 0)] * depth.SubpassLoad();
    return is_lit ? paint.Sample(smooth, uv) * gain : push.tint;
}
// ----
// vs_6_0
// has BuiltIn PointSize
// has BuiltIn DrawIndex
// has BuiltIn BaseInstance
// has OpDecorate %turn_1 Location 4
// has PhysicalStorageBuffer64
// has Aligned 4
uint64_t address;

float4 main([[vk::location(3)]] float2x2 turn : TURN,
            [[vk::builtin("DrawIndex")]] uint draw : DRAW,
            [[vk::builtin("BaseInstance")]] uint base : BASE,
            [[vk::builtin("PointSize")]] out float size : PSIZE) : SV_Position
{
    size = draw + base + vk::RawBufferLoad(address + 4);
    return float4(turn);
}
// ----
// ps_6_0
// has OpDecorate %colours Binding 0
// has OpDecorate %numbers Binding 0
// has NonUniform
[[vk::binding(0, 1)]] Texture2D colours[];
[[vk::binding(0, 1)]] Texture2D<uint> numbers[];

float4 main(uint which : WHICH) : SV_Target
{
    return colours[NonUniformResourceIndex(which)][uint2(0, 0)] * numbers[3][uint2(0, 0)];
}
// ----
// cs_6_0
// has OpMemoryModel PhysicalStorageBuffer64
// has OpConvertUToPtr
struct Pair { float a; uint2 b; };
uint64_t address;

[numthreads(1, 1, 1)]
void main()
{
    Pair pair = vk::RawBufferLoad<Pair>(address);
    vk::RawBufferStore<float>(address + 16, pair.a + pair.b.y + vk::RawBufferLoad(address + 20), 4);
}
// ----
// cs_6_0
// has OpMemoryModel PhysicalStorageBuffer64
// has OpConvertUToPtr
// has OpAtomicIAdd
typedef struct Node Link;
typedef vk::BufferPointer<Link, 16> Pointer;
struct Node { float4 value; Pointer next; uint visits; };
struct Push { Pointer first; uint64_t total; };
[[vk::push_constant]] Push push;
[numthreads(1, 1, 1)] void main() {
    vk::BufferPointer<float4> total = vk::BufferPointer<float4>(push.total);
    [[vk::aliased_pointer]] Pointer node = push.first;
    for (; (uint64_t)node != 0; node = node.Get().next) {
        total.Get() += node.Get().value;
        InterlockedAdd(node.Get().visits, 1);
    }
    vk::reinterpret_pointer_cast<uint>(total).Get() |= 1;
}
// ----
// ps_6_0
// has OpVariable %_ptr_Input_v4double Input
// has OpDecorate %after Location 2
// has OpTypeInt 64 0
float4 main(double4 wide : WIDE, float after : AFTER, uint64_t count : COUNT) : SV_Target { return wide * after + count; }
// ----
// ps_6_0
// has OpIsHelperInvocationEXT
// has OpGroupNonUniformBallotFindLSB
float main(float a : A) : SV_Target { clip(a); return WaveReadLaneFirst(a); }
