// ps_5_0
float4 main(float4 at : SV_Position) : SV_Target
{
    return EvaluateAttributeCentroid(at); // error X3673: EvaluateAttributeCentroid
}
