// lib_6_3 lib_6_6
struct Surface { float3 normal; int material; };
struct Payload { float4 colour; Surface surface; float weights[2][2]; uint depth; };
struct Sphere { float2 angles; double radius; };
struct Lamp { float3 direction; float power; };

RaytracingAccelerationStructure scene : register(t0);
RWTexture2D<float4> image : register(u0);
cbuffer Camera : register(b0) { float4x4 to_world; float3 eye; uint lamp; };

GlobalRootSignature root = { "SRV(t0), CBV(b0), DescriptorTable(UAV(u0))" };
LocalRootSignature local = { "RootConstants(num32BitConstants = 2, b1)" };
TriangleHitGroup solid = { "cut", "shade" };
ProceduralPrimitiveHitGroup balls = { "", "shade_ball", "ball" };
SubobjectToExportsAssociation tie = { "local", "solid;balls" };
RaytracingShaderConfig sizes = { 52, 16 };
RaytracingPipelineConfig depth = { 2 };

[shader("raygeneration")]
void generate()
{
    float2 place = DispatchRaysIndex().xy / (float2)DispatchRaysDimensions().xy;
    RayDesc ray = { eye, 0.01, mul((float3x3)to_world, float3(place, 1)), 100 };
    Payload payload = (Payload)0;
    TraceRay(scene, RAY_FLAG_NONE, 0xff, 1, 2, 3, ray, payload);
    image[DispatchRaysIndex().xy] = payload.colour * payload.weights[1][lamp & 1] + (payload.surface.material >> 1);
}

[shader("closesthit")]
void shade(inout Payload payload, BuiltInTriangleIntersectionAttributes hit)
{
    Lamp light = { WorldRayDirection(), RayTCurrent() };
    CallShader(lamp, light);
    payload.surface.normal = mul(ObjectToWorld3x4(), float4(hit.barycentrics, 1, 0));
    payload.surface.material = InstanceID() - PrimitiveIndex();
    if (payload.depth++ == 0)
    {
        RayDesc ray = { WorldRayOrigin(), RayTMin(), light.direction, light.power };
        TraceRay(scene, RayFlags(), 1, 0, 1, 0, ray, payload);
    }
}

[shader("closesthit")]
void shade_ball(inout Payload payload, Sphere sphere) { payload.colour.zw = sphere.angles * (float)sphere.radius; }

[shader("anyhit")]
void cut(inout Payload payload, BuiltInTriangleIntersectionAttributes hit)
{
    payload.weights[0][1] += 1;
    if (hit.barycentrics.x < 0.5) IgnoreHit();
    if (HitKind() == HIT_KIND_TRIANGLE_BACK_FACE) AcceptHitAndEndSearch();
    payload.colour.a = 1;
}

[shader("intersection")]
void ball()
{
    Sphere sphere = { ObjectRayOrigin().xy, ObjectRayDirection().z };
    if (!ReportHit(RayTCurrent() / 2, 1, sphere)) ReportHit(RayTCurrent() / 3, 2, sphere);
}

[shader("miss")]
void sky(inout Payload payload) {}

[shader("callable")]
void dim(inout Lamp light) { light.power *= 0.5; }
