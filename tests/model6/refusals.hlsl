// ps_6_4
// error `WaveMatch` needs shader model 6.5
float4 main() : SV_Target { return WaveMatch(1); }
// ----
// ps_6_5
// error `ResourceDescriptorHeap` needs shader model 6.6
float4 main() : SV_Target { Buffer<float4> b = ResourceDescriptorHeap[0]; return b[0]; }
// ----
// ps_6_6
// error cannot convert
float4 main() : SV_Target { float4 b = SamplerDescriptorHeap[0]; return b; }
// ----
// ps_6_2
// error `float16_t` is not enabled
float16_t a;
float4 main() : SV_Target { return a; }
// ----
// vs_6_0
// error quad operations
float4 main(float4 a : A) : SV_Position { return QuadReadAcrossX(a); }
// ----
// lib_6_8
// error work graphs
[Shader("node")] [NodeLaunch("thread")] void main() {}
// ----
// ps_6_0
// error inline SPIR-V
[[vk::ext_instruction(1)]] float f();
float4 main() : SV_Target { return 0; }
// ----
// ps_6_0
// error `[[vk::spvexecutionmode]]`
[[vk::spvexecutionmode(9)]] float4 main() : SV_Target { return 0; }
// ----
// ps_6_0
// error cannot stand here
[[vk::location(0)]] Texture2D t;
float4 main() : SV_Target { return 0; }
// ----
// ps_6_0
// error needs a `[[vk::location]]`
float4 main([[vk::location(0)]] float4 a : A, float4 b : B) : SV_Target { return a + b; }
// ----
// ps_6_0
// error both at location 1
float4 main([[vk::location(1)]] float4 a : A, [[vk::location(1)]] float4 b : B) : SV_Target { return a + b; }
// ----
// ps_6_0
// error second buffer of push constants
struct S { float4 a; };
[[vk::push_constant]] S one;
[[vk::push_constant]] S two;
float4 main() : SV_Target { return one.a + two.a; }
// ----
// ps_6_0
// error no image format `rgb7`
[[vk::image_format("rgb7")]] RWBuffer<float4> b;
float4 main() : SV_Target { return b[0]; }
// ----
// ps_6_0
// error input_attachment_index
SubpassInput colour;
float4 main() : SV_Target { return colour.SubpassLoad(); }
// ----
// ps_6_5
// error sampler feedback
FeedbackTexture2D<SAMPLER_FEEDBACK_MIN_MIP> map;
Texture2D t;
SamplerState s;
void main(float2 uv : UV) { map.WriteSamplerFeedback(t, s, uv); }
// ----
// ps_6_6
// error multisampled textures, which need shader model 6.7
RWTexture2DMS<float4> t;
void main() { t[uint2(0, 0)] = 1; }
// ----
// cs_6_8
// error a barrier's flags must be constant
[numthreads(2, 1, 1)] void main(uint flags : SV_GroupIndex) { Barrier(UAV_MEMORY, flags); }
// ----
// lib_6_3
// error only for these shaders of a library: anyhit
[shader("raygeneration")] void main() { IgnoreHit(); }
// ----
// as_6_5
// error exactly once
[numthreads(1, 1, 1)] void main() {}
// ----
// ms_6_5
// error reading an output
[numthreads(1, 1, 1)] [outputtopology("line")]
void main(out indices uint2 lines[1]) { lines[0] += 1; }
// ----
// ps_6_0
// error needs a length
float main(float a[] : A, int i : I) : SV_Target { return a[i]; }
// ----
// ps_6_0
// error which resource this is must be known
Texture2D a, b;
float4 main(int i : I) : SV_Target { Texture2D t = a; if (i) t = b; return t.Load(0); }
// ----
// ps_6_0
// error which resource this is must be known
Texture2D a[2], b[2];
float4 main(int n : N) : SV_Target {
    Texture2D t;
    float4 sum = 0;
    for (int i = 0; i < n; i++) { if (i == 1) t = a[i]; sum += t.Load(0); t = b[i]; }
    return sum;
}
// ----
// ps_6_0
// error takes no `double`
float main(float a : A) : SV_Target { return (double)a % 2; }
// ----
// ps_6_0
// error no loop to `break` from
void never_called() { break; }
float main() : SV_Target { return 0; }
