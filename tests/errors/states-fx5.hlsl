// fx_5_0
float bias;
SamplerState old { MinFilter = Linear; }; // error: MinFilter => /Gec
SamplerState moving { MipLODBias = bias; }; // error: bias; => /Gdp
BlendState blend { BlendEnable = true; }; // error: BlendEnable => needs an index
RasterizerState raster { CullMode = CCW; }; // error: CCW => NONE, FRONT, BACK
float note < int a; >; // error X3012: a;
technique11
{
    pass
    {
        SetPixelShadr(NULL); // error X3000: SetPixelShadr => did you mean `SetPixelShader`
        SetBlendState(blend, 0, 0); // error: 0, 0)
        SetRasterizerState(blend); // error: blend
    }
}
