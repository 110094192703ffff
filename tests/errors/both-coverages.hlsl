// ps_5_0
float4 main(uint outer : SV_Coverage,
            uint inner : SV_InnerCoverage) : SV_Target // error X3720: inner
{
    return outer + inner;
}
