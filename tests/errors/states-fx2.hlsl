// fx_2_0
float size;
sampler plain = sampler_state { ZEnable = true; }; // error: ZEnable => Pass block
float4 shade(uniform float k) : COLOR { return k; }
technique size {} // error X3003: size
technique
{
    pass
    {
        CulMode = None; // error: CulMode => did you mean `CullMode`
        MinFilter[0] = Lineer; // error: Lineer => did you mean `LINEAR`
        MagFilter = Point; // error: MagFilter => needs an index
        Texture[0] = <size>; // error: size
        VertexShader = compile ps_2_0 shade(1); // error: compile
        PixelShader = compile ps_2_0 shade(); // error X3013: shade
        PixelShader = compile ps_7_0 shade(1); // error X3041: ps_7_0
    }
}
