// dxc -T ps_6_1 -E shade -fspv-entrypoint-name=start -fspv-reflect
// has Version: 1.0
// has OpEntryPoint Fragment %start "start"
// has OpSource HLSL 610
// has OpExtension "SPV_KHR_multiview"
// has UserSemantic "TEXCOORD3"
// has UserTypeGOOGLE "rwstructuredbuffer:<float2>"
// has OpDecorateId %list CounterBuffer %counter_var_list
// lacks SignedZeroInfNanPreserve
RWStructuredBuffer<float2> list;
float2 shade(float2 uv : TEXCOORD3, uint view : SV_ViewID) : SV_Target { return list[list.IncrementCounter() + view] * uv; }
// ----
// dxc -T ps_6_1 -fspv-extension=SPV_KHR_device_group
// error SPV_KHR_multiview
uint main(uint view : SV_ViewID) : SV_Target { return view; }
// ----
// dxc -T ps_6_0
// error -fspv-target-env=vulkan1.1
uint main() : SV_Target { return WaveGetLaneCount(); }
// ----
// dxc -T ps_6_0 -fspv-use-vulkan-memory-model
// error -fspv-use-vulkan-memory-model: not implemented
void main() {}
// ----
// dxc -T ps_6_0 -fvk-use-dx-layout -fvk-use-gl-layout
// error another layout
void main() {}
// ----
// dxc -T ps_6_0 -Zi -Gis
// has OpLine
// has return twice * 2
// has SignedZeroInfNanPreserve 32
float main(float twice : A) : SV_Target { return twice * 2; }
// ----
// dxc -T ps_6_0
// has OpExecutionMode %main PostDepthCoverage
// has OpExecutionMode %main DepthUnchanged
// has OpExtInstImport "NonSemantic.DebugPrintf"
// has OpString "%d"
// has %level = OpSpecConstant %int -2
[[vk::constant_id(3)]] const int level = -2;
[earlydepthstencil] [[vk::post_depth_coverage]] [[vk::depth_unchanged]]
uint main(uint covered : SV_Coverage) : SV_Target { printf("%d", level); return covered; }
// ----
// dxc -T lib_6_6 -fspv-target-env=vulkan1.2
// has OpEntryPoint Vertex %place "place"
// has OpEntryPoint GLCompute %fill "fill"
// has %sky "sky"
// has OpExecutionMode %fill LocalSize 4 1 1
// lacks %colours_0
struct Payload { float4 colour; };
RWStructuredBuffer<float4> colours;
groupshared uint turn;
[shader("compute")] [numthreads(4, 1, 1)] void fill() { InterlockedAdd(turn, 1); colours[turn] = 1; }
[shader("vertex")] float4 place(uint id : SV_VertexID) : SV_Position { return colours[id]; }
[shader("miss")] void sky(inout Payload payload) { payload.colour = colours[0]; }
// ----
// dxc -T ps_6_0
// has OpUnreachable
float main(float a : A) : SV_Target { for (;;) a += 1; return a; }
