// ps_5_0
// Optional features follow from what is used.
RWBuffer<float4> wide : register(u9); RasterizerOrderedBuffer<int> ordered; Texture2D<min16float> small;
float4 main(uint inner : SV_InnerCoverage, out uint stencil : SV_StencilRef) : SV_Target {
    ordered[0] = 1; stencil = 2;
    return wide[0] + small[uint2(0, 0)];
}
