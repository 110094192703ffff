// cs_6_5
// has OpRayQueryInitializeKHR
// has %uint_5 %uint_255
// has OpRayQueryProceedKHR
// has OpRayQueryConfirmIntersectionKHR
// has OpRayQueryGetIntersectionInstanceCustomIndexKHR
// has OpRayQueryGetIntersectionObjectToWorldKHR
RaytracingAccelerationStructure scene;
RWStructuredBuffer<float> results;
typedef RayQuery<RAY_FLAG_NONE | RAY_FLAG_ACCEPT_FIRST_HIT_AND_END_SEARCH> Query;

void finish(inout Query query)
{
    while (query.Proceed())
        if (query.CandidateTriangleBarycentrics().x < 0.5) query.CommitNonOpaqueTriangleHit();
}

[numthreads(1, 1, 1)]
void main()
{
    RayDesc ray = {float3(0, 0, 0), 0, float3(0, 0, 1), 100};
    Query query;
    query.TraceRayInline(scene, RAY_FLAG_FORCE_OPAQUE, 0xff, ray);
    finish(query);
    if (query.CommittedStatus() == COMMITTED_TRIANGLE_HIT)
        results[query.CommittedInstanceID()] = query.CommittedRayT() + query.CommittedObjectToWorld3x4()._24;
}
// ----
// lib_6_3
// has OpEntryPoint RayGeneration
// has OpEntryPoint Intersection
// has OpEntryPoint AnyHit
// has OpEntryPoint ClosestHit
// has OpEntryPoint Miss
// has OpEntryPoint Callable
// has OpTraceRayKHR
// has OpExecuteCallableKHR
// has OpReportIntersectionKHR
// has OpIgnoreIntersectionKHR
// has ShaderRecordBuffer
// has OpTypeStruct %v3float %int %_arr_bool_uint_2
struct Payload { float3 colour; int depth; bool seen[2]; };
struct Sphere { float radius; };
RaytracingAccelerationStructure scene;
RWTexture2D<float4> image;
[[vk::shader_record_ext]] ConstantBuffer<Sphere> sphere;

[shader("raygeneration")]
void start()
{
    RayDesc ray = {float3(DispatchRaysIndex()), 0, float3(0, 0, 1), 100};
    Payload payload = (Payload)0;
    TraceRay(scene, RAY_FLAG_NONE, 0xff, 0, 1, 0, ray, payload);
    image[DispatchRaysIndex().xy] = float4(payload.colour, payload.depth);
}

[shader("intersection")]
void intersect()
{
    Sphere hit = {sphere.radius};
    ReportHit(length(ObjectRayOrigin()) - sphere.radius, 0, hit);
}

[shader("anyhit")]
void test(inout Payload payload, BuiltInTriangleIntersectionAttributes hit)
{
    payload.seen[PrimitiveIndex() & 1] = true;
    if (hit.barycentrics.x > 0.5) IgnoreHit();
    payload.depth++;
}

[shader("closesthit")]
void shade(inout Payload payload, Sphere hit)
{
    CallShader(InstanceID(), payload);
    payload.colour *= mul(ObjectToWorld3x4(), float4(WorldRayDirection(), hit.radius)) * RayTCurrent();
}

[shader("miss")] void sky(inout Payload payload) { payload.colour = WorldRayDirection(); }
[shader("callable")] void paint(inout Payload payload) { payload.colour = 1; }
// ----
// as_6_5
// has OpEmitMeshTasksEXT
// has TaskPayloadWorkgroupEXT
// has OpStore
struct Payload { uint meshlets[32]; };
groupshared Payload payload;

[numthreads(32, 1, 1)]
void main(uint id : SV_GroupIndex)
{
    payload.meshlets[id] = 2 * id;
    DispatchMesh(32, 1, 1, payload);
}
// ----
// ms_6_5
// has OpSetMeshOutputsEXT
// has OutputVertices 3
// has TaskPayloadWorkgroupEXT
// has BuiltIn PrimitiveTriangleIndicesEXT
// has BuiltIn CullPrimitiveEXT
// has BuiltIn ClipDistance
// has OpDecorate %uv Location 0
// has OpDecorate %material Location 1
// has OpDecorate %material PerPrimitive
struct Payload { uint meshlets[32]; };
struct Vertex { float4 position : SV_Position; float2 uv : UV; float clip : SV_ClipDistance; };
struct Primitive { uint material : MATERIAL; bool is_culled : SV_CullPrimitive; };

void place(out Vertex vertices[3], uint id)
{
    vertices[id].position = float4(id, id / 2, 0, 1);
}

[numthreads(3, 1, 1)]
[outputtopology("triangle")]
void main(uint id : SV_GroupIndex, uint group : SV_GroupID, in payload Payload payload,
          out vertices Vertex corners[3], out indices uint3 triangles[1], out primitives Primitive faces[1])
{
    SetMeshOutputCounts(3, 1);
    place(corners, id);
    corners[id].uv.y = id;
    corners[id].clip = 1;
    triangles[0] = uint3(0, 1, 2);
    Primitive face = {payload.meshlets[group], group == 7};
    faces[0] = face;
}
