// -T vs_6_0
// Arrays of structs become arrays of their members, and later elements fill the gaps.
struct Pair { float2 a; float b; };
struct Output {
    float4 position : sv_position;
    Pair pairs[2] : A;
    float clips[2] : SV_ClipDistance;
    float2 culls : SV_CullDistance3;
    bool flag : B;
    centroid float centred : E;
    sample noperspective float sampled : F;
    uint instance : SV_InstanceID;
    nointerpolation float flat : G;
    uint layer : SV_RenderTargetArrayIndex;
    half h : H;
    float3x2 matrices[2] : M;
    float1 suffixed : K_centroid;
};

Output main(inout float4 both : IO, Pair pairs[2] : A, uint id : SV_VertexID, bool flag : B, out float z : Z) {
    Output output = (Output)0;
    output.pairs[1] = pairs[0];
    output.flag = flag;
    z = id;
    return output;
}
