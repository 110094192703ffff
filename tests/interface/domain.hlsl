// ds_5_0
// Plain inputs are patch constants.
struct Point { float4 position : SV_Position; float2 a : A; };
[domain("isoline")]
float4 main(float factors[2] : SV_TessFactor, float x : X, float2 at : SV_DomainLocation, OutputPatch<Point, 2> points) : SV_Position {
    return points[1].a.y + factors[1] + x + at.x;
}
