// ps_5_0
float4 main(int n : N) : SV_Target
{
    float4 colour = 0;
    switch (n)
    {
    case 0: colour = 1; // error X3533: case
    default: break;
    }
    return colour;
}
