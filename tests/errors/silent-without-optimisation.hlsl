// ps_5_0 4
int count;

float4 main(float4 v : TEXCOORD) : SV_Target
{
    float quotient = count / 3; // warning X3556: count
    return pow(v, 2.2) * quotient;
}
