// -T ms_6_5
struct Primitive {
    uint id : SV_PrimitiveID;
    float a : A;
    bool culled : SV_CullPrimitive;
    uint rate : SV_ShadingRate;
    uint layer : SV_RenderTargetArrayIndex;
};
struct Vertex { float4 position : SV_Position; float b : B; };

[outputtopology("triangle")] [numthreads(3, 1, 1)]
void main(uint thread : SV_GroupIndex, uint view : SV_ViewID, out primitives Primitive primitives[1],
          out vertices Vertex vertices[3], out indices uint3 indices[1]) {
    SetMeshOutputCounts(3, 1);
    Vertex vertex = { thread, 0, 0, 1, view };
    Primitive primitive = { 0, 1, false, 0, view };
    vertices[thread] = vertex;
    primitives[0] = primitive;
    indices[0] = uint3(0, 1, 2);
}
