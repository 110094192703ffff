// -T ps_6_2 -pack-optimized -enable-16bit-types
struct Input {
    float a : A;
    bool front : SV_IsFrontFace;
    float2 clip : SV_ClipDistance;
    float3 b : B;
    half2 h : H;
    float4 position : SV_Position;
    uint layer : SV_RenderTargetArrayIndex;
    float2 c[2] : C;
    float cull : SV_CullDistance;
    uint2 u : U;
    int16_t narrow : N;
};

half4 main(Input input) : SV_Target { return input.h.xyxy + input.narrow; }
