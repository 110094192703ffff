// ps_5_0
// What the rasterizer makes goes apart. Targets are sorted by index, and the other outputs by name.
float4 main(float4 p : SV_Position, uint a : A, uint primitive : SV_PrimitiveID, sample float b : B,
            min16float c : C, bool front : SV_IsFrontFace, uint which : SV_SampleIndex,
            out float depth : SV_Depth, out uint coverage : SV_Coverage, out int2 first : SV_Target0) : SV_Target1 {
    depth = p.z; coverage = a + primitive; first = which;
    return front ? b : c;
}
