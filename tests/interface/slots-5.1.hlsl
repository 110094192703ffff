// ps_5_1 100000
// Only what is used keeps its register, and an array is one range.
struct Light { float4 colour; };
Texture2D unused : register(t0); Texture2D a[3]; Texture2D b : register(vs, t1) : register(ps, t9); Texture2D rest[];
Texture2D far[] : register(t2, space1);
ConstantBuffer<Light> lights[4] : register(b1, space2);
RWBuffer<float> log;
float4 main(float2 p : P, uint i : I) : SV_Target {
    log[0] = 1;
    return a[i][p] + b[p] + rest[i][p] + far[NonUniformResourceIndex(i)][p] + lights[i].colour;
}
