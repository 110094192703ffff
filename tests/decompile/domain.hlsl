// ds_5_0 ds_6_0
struct Point { float3 position : POSITION; };
struct Constants { float edges[2] : SV_TessFactor; float2 more : MORE; };

[domain("isoline")]
float4 main(Constants constants, float2 uv : SV_DomainLocation, OutputPatch<Point, 2> points) : SV_Position
{
    return float4(lerp(points[0].position, points[1].position, uv.x), constants.more.y + constants.edges[1] * uv.y);
}
