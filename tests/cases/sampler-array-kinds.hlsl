// Only Direct3D 9 lets the elements of one array read different kinds of texture.
sampler maps[2];

float4 main(float3 at : TEXCOORD0) : COLOR
{
    return tex2D(maps[0], at.xy) + tex3D(maps[1], at);
}
