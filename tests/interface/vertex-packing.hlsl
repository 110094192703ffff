// vs_5_0
// Each output goes into the emptiest register with its interpolation. An array's elements start new ones.
struct Output {
    float2 a : A; float b : B; float4 position : SV_Position; float3 c : C; uint d : D; float2 e : E;
    nointerpolation float f : F; float clip : SV_ClipDistance; float2 cull : SV_CullDistance;
    float g[2] : G; float1x2 m : M; centroid float h : H; float i : I;
    uint layer : SV_RenderTargetArrayIndex; uint k : K;
};
Output main(float a : A, uint id : SV_VertexID, row_major float2x3 m : M) { return (Output)a; }
