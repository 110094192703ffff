// -T ps_6_4
struct Output {
    float4 colour : SV_Target1;
    uint coverage : SV_Coverage;
    float depth : SV_Depth;
    uint stencil : SV_StencilRef;
    bool mark : SV_Target3;
};

Output main(float2 uvs[3] : TEXCOORD1, uint primitive : SV_PrimitiveID, nointerpolation float late : LATE,
            uint rate : SV_ShadingRate, noperspective centroid float3 weights : SV_Barycentrics,
            uint index : SV_SampleIndex, min16float low : LOW, uint view : SV_ViewID) {
    Output output = (Output)0;
    output.colour = float4(uvs[primitive].y, weights.z, low, view);
    output.depth = late;
    output.coverage = rate << index;
    return output;
}
