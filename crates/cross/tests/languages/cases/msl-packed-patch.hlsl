// A float3 and a float share a register.
struct Corner { float3 place : PLACE; float lift : LIFT; };
struct Factors { float edge[3] : SV_TessFactor; float inside : SV_InsideTessFactor; };

[domain("tri")]
float4 main(Factors factors, float3 w : SV_DomainLocation, const OutputPatch<Corner, 3> patch) : SV_Position
{
    float3 place = patch[0].place * w.x + patch[1].place * w.y + patch[2].place * w.z;
    return float4(place.x, place.y + patch[0].lift, place.z, 1);
}
