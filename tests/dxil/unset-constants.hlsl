// DXC 1.9 made unset-constants.dxil of this, with -T ps_6_0 -Qstrip_reflect. It has constant expressions of `undef`.
float4 main(float x : X) : SV_Target
{
    float unset;
    float product = unset * 0.5;
    return float4(x * 2, mad(x, 3, product), mad(x, 5, product > 1 ? 7 : 9), mad(x, 2, (int)product));
}
