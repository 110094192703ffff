// ps_5_0 ps_6_0
// A mask must not make a signed value unsigned.
int4 numbers;

int4 main() : SV_Target
{
    int4 negative = numbers | -65536;
    return int4((negative.x ^ 65535) >> 20, min(negative.y ^ 4660, 4), (negative.z | 4095) / 3, (float)(negative.w ^ 4096));
}
