// -T ds_6_0
struct Point { float2 position : POSITION; };
struct Patch { float factors[2] : SV_TessFactor; float heights[3] : HEIGHT; };

[domain("isoline")]
float4 main(Patch patch, OutputPatch<Point, 2> points, uint id : SV_PrimitiveID) : SV_Position {
    return float4(points[1].position, patch.heights[id], patch.factors[1]);
}
