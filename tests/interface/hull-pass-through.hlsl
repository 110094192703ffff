// hs_5_0
// Copied control points need no phase. Tessellation factors never share a register with each other.
struct Point { float4 position : SV_Position; float2 a : A; };
struct Patch { float2 u : U; float edges[3] : SV_TessFactor; float3 v : V; float inside : SV_InsideTessFactor; uint w : W; };
Patch constants(OutputPatch<Point, 3> points) { return (Patch)points[1].a.y; }
[domain("tri")] [partitioning("integer")] [outputtopology("triangle_cw")] [outputcontrolpoints(3)]
[patchconstantfunc("constants")] [maxtessfactor(9.0)]
Point main(InputPatch<Point, 3> points, uint i : SV_OutputControlPointID) { return points[i]; }
