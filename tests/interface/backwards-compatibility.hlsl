// ps_4_0 1000
// Old-style samplers get textures, in order of use, and old semantics become system values.
Texture2D plain; sampler2D first; sampler2D second : register(s3); sampler3D volumes[2];
float4 main(float4 p : POSITION, out float depth : DEPTH) : COLOR1 {
    depth = plain[p.xy].x;
    return tex2D(second, p.xy) + tex2D(first, p.xy) + tex3D(volumes[1], p.xyz);
}
