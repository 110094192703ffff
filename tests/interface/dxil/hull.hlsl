// -T hs_6_1
struct Point { float3 position : POSITION; float weight : WEIGHT; };
struct Patch {
    float edges[3] : SV_TessFactor;
    float3 centre : CENTRE;
    float inside : SV_InsideTessFactor;
    float extra[2] : EXTRA;
    int count : COUNT;
};

Patch constants(OutputPatch<Point, 3> points, InputPatch<Point, 4> inputs) {
    Patch patch = (Patch)1;
    patch.centre = points[1].position;
    patch.inside = inputs[0].weight;
    return patch;
}

[domain("tri")] [partitioning("pow2")] [outputtopology("triangle_ccw")] [outputcontrolpoints(3)]
[patchconstantfunc("constants")]
Point main(InputPatch<Point, 4> inputs, uint id : SV_OutputControlPointID, uint view : SV_ViewID) {
    Point result = { inputs[id].position.zx, view, 2 };
    return result;
}
