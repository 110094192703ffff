// ps_5_0
// In a uniform and in an input.
struct Material { float4 tint; Texture2D maps[2]; SamplerState filter; };
struct Input { Texture2D detail; float2 uv : UV; };
Material materials[2];
float4 main(Input input) : SV_Target {
    return materials[1].maps[0].Sample(materials[1].filter, input.uv) * materials[0].tint + input.detail[input.uv];
}
