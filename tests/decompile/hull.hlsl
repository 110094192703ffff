// hs_5_0 hs_6_0
struct Point { float3 position : POSITION; float weight : WEIGHT; };
struct Constants { float edges[4] : SV_TessFactor; float inside[2] : SV_InsideTessFactor; float3 centre : CENTRE; float2 more : MORE; };

Constants constants(InputPatch<Point, 4> points, OutputPatch<Point, 4> moved, uint id : SV_PrimitiveID)
{
    Constants result;
    for (int i = 0; i < 4; i++) result.edges[i] = distance(moved[i].position, points[(i + 1) % 4].position);
    result.inside[0] = result.inside[1] = max(result.edges[0], result.edges[2]);
    result.centre = points[id & 3].position;
    result.more = points[0].weight;
    return result;
}

[domain("quad")] [partitioning("fractional_odd")] [outputtopology("triangle_ccw")] [outputcontrolpoints(4)]
[patchconstantfunc("constants")] [maxtessfactor(15)]
Point main(InputPatch<Point, 4> points, uint id : SV_OutputControlPointID)
{
    Point moved = points[id];
    moved.position *= moved.weight;
    return moved;
}
