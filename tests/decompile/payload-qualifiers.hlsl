// lib_6_7
struct [raypayload] Inner { float distance : write(closesthit) : read(caller); };
struct [raypayload] Payload
{
    float3 colour : write(caller, closesthit, miss) : read(caller, closesthit);
    Inner inner;
};

[shader("closesthit")]
void shade(inout Payload payload, BuiltInTriangleIntersectionAttributes hit)
{
    payload.colour *= hit.barycentrics.x;
    payload.inner.distance = RayTCurrent();
}
