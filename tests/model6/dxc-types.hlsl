// dxc -T vs_6_0
// has OpMemberDecorate %type_Frame 1 Offset 4
// has OpMemberDecorate %type_Frame 2 RowMajor
// has OpMemberDecorate %type_Frame 2 MatrixStride 16
// has OpMemberDecorate %type_Frame 3 ColMajor
// has OpMemberDecorate %type_Frame 4 Offset 96
// has OpMemberDecorate %type_Frame 5 Offset 128
// has OpMemberDecorate %Derived 1 Offset 16
// has OpMemberName %type_Frame 5 "after"
// has OpTypeStruct %float %v3float %mat2v3float %mat2v3float %Derived %uint
// has OpMemberDecorate %type__Globals 0 Offset 160
// has OpMemberDecorate %type__Globals 1 Offset 164
// has OpMemberDecorate %type__Globals 2 Offset 16
// has OpMemberDecorate %type_PushConstant_Push 1 Offset 8
// has OpDecorate %type_Table BufferBlock
// lacks OpArrayLength
struct Base { float3 x; };
struct Derived : Base { float y; };
cbuffer Frame { float a; float3 b; float2x3 c; row_major float2x3 d; Derived e; bool after; };
float high : register(c10);
float loose;
float low : register(c1);
struct Push { float list[2]; [[vk::offset(8)]] float tail; };
[[vk::push_constant]] Push push;
tbuffer Table { float table[8]; };
float main(uint i : I) : O { return c[1][2] + e.y + loose + push.list[i] + push.tail + table[i]; }
// ----
// dxc -T cs_6_0
// has OpTypeImage %float 2D 2 0 0 2 Rg32f
// has OpTypeImage %float 2D 2 0 0 2 Rgba16f
// has OpTypeImage %float 2D 2 0 0 2 Unknown
// has OpTypeImage %int Buffer 2 0 0 1 R32i
// lacks NonReadable
RWTexture2D<float2> pairs;
RWTexture2D<min16float4> rough;
RWTexture2D<float3> colours;
Buffer<int> numbers;
[numthreads(1, 1, 1)] void main() { pairs[0..xx] = rough[0..xx].xy; colours[0..xx] = numbers[0]; }
// ----
// dxc -T vs_6_2 -enable-16bit-types -fvk-invert-y
// has OpDecorate %in_var_WORLD Location 0
// has OpDecorate %in_var_WIDE Location 3
// has OpDecorate %in_var_TEXCOORD0 Location 6
// has %in_var_WORLD = OpVariable %_ptr_Input_mat3v4float
// has %in_var_WIDE = OpVariable %_ptr_Input_v3double
// has %out_var_LIST = OpVariable %_ptr_Output__arr_v2half_uint_2
// has OpDecorate %out_var_COUNT Location 2
// has OpFNegate
// lacks UNUSED
// lacks BaseVertex
float4 main(float3x4 world : WORLD, double3 wide : WIDE, float unused : UNUSED, half2 uv : TEXCOORD0, uint id : SV_VertexID,
            out half2 list[2] : LIST, out int64_t count : COUNT) : SV_Position {
    list[0] = list[1] = uv;
    count = id;
    return world[2] * (float)wide.z;
}
// ----
// dxc -T vs_6_0 -fvk-stage-io-order=alpha -fvk-support-nonzero-base-vertex -fspv-preserve-interface
// has OpDecorate %in_var_A Location 0
// has OpDecorate %in_var_B Location 1
// has BuiltIn BaseVertex
// lacks BaseInstance
float main(float b : B, float a : A, uint id : SV_VertexID, uint copy : SV_InstanceID) : O { return b + id + copy; }
// ----
// dxc -T ds_6_0
// has OpDecorate %in_var_ALPHA Location 0
// has OpDecorate %in_var_BETA Location 2
// has OpDecorate %in_var_ALPHA Patch
struct Point { float4 beta : BETA; };
struct Patch { float edges[3] : SV_TessFactor; float inside : SV_InsideTessFactor; float alpha[2] : ALPHA; };
[domain("tri")] float4 main(const OutputPatch<Point, 3> points, Patch patch) : SV_Position {
    return points[1].beta * patch.alpha[1];
}
// ----
// dxc -T ps_6_0
// has OpKill
// lacks OpFDiv
float main(float4 place : SV_Position) : SV_Target { clip(place.x); return place.w; }
// ----
// dxc -T ps_6_0 -fvk-use-dx-position-w -fspv-target-env=vulkan1.3
// has OpFDiv
// has OpDemoteToHelperInvocation
// has Version: 1.6
// lacks OpExtension
float main(float4 place : SV_Position) : SV_Target { clip(place.x); return place.w; }
// ----
// dxc -T as_6_5 -fspv-target-env=vulkan1.2
// has %Payload = OpTypeStruct %v3float %_arr_uint_uint_4
// has OpVariable %_ptr_TaskPayloadWorkgroupEXT_Payload
struct Payload { float3 centre; uint list[4]; };
groupshared Payload payload;
[numthreads(4, 1, 1)] void main(uint id : SV_GroupIndex) { payload.list[id] = id; DispatchMesh(1, 1, 1, payload); }
// ----
// dxc -T ms_6_5
// has OpEntryPoint MeshNV
// has OpDecorate %in_var_list Offset 12
// has BuiltIn PrimitiveIndicesNV
// has BuiltIn ViewportMaskNV
struct Payload { float3 centre; uint list[4]; };
struct Vertex { float4 place : SV_Position; };
struct Face { [[vk::builtin("ViewportMaskNV")]] int mask[1] : MASK; };
[numthreads(3, 1, 1)] [outputtopology("triangle")]
void main(uint id : SV_GroupIndex, in payload Payload given, out vertices Vertex corners[3], out indices uint3 list[1],
          out primitives Face faces[1]) {
    SetMeshOutputCounts(3, 1);
    corners[id].place = given.list[id];
    list[0] = uint3(0, 1, 2);
    faces[0].mask[0] = 1;
}
// ----
// dxc -T gs_6_0
// has OpDecorate %gl_PointSize BuiltIn PointSize
// has OpTypeArray %float %uint_5
// has OpExecutionMode %main OutputLineStrip
// lacks Location
struct Vertex { [[vk::builtin("PointSize")]] float size : PSIZE; };
struct Clipped { float2 near[2] : SV_ClipDistance0; float far : SV_ClipDistance1; };
[maxvertexcount(2)] void main(triangle Vertex corners[3], inout LineStream<Clipped> lines) {
    lines.Append((Clipped)corners[1].size);
}
// ----
// dxc -T ds_6_0
// has OpDecorate %in_var_UNUSED Location 1
struct Point { float4 place : PLACE; float4 unused : UNUSED; };
struct Factors { float edges[2] : SV_TessFactor; };
[domain("isoline")] float4 main(OutputPatch<Point, 5> points, Factors factors, uint id : SV_PrimitiveID) : SV_Position {
    return points[id].place;
}
// ----
// dxc -T cs_6_0
// has OpControlBarrier
RWStructuredBuffer<float> values;
[numthreads(4, 1, 1)] void main(uint id : SV_GroupIndex) {
    if (values[0] > 0 && !isnan(values[1]) && isfinite(values[2])) GroupMemoryBarrierWithGroupSync();
    values[id] = 1;
}
