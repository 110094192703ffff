// cs_5_0 cs_6_0
// A store to a column that is chosen at run time, and two lanes that differ only in the order of their operands.
RWStructuredBuffer<float3x3> turns : register(u0);
RWStructuredBuffer<float4> sums : register(u1);
float4 given;
uint column;

[numthreads(1, 1, 1)]
void main()
{
    turns[1][2][column % 3] = given.w;
    float4 shifted = given.w - float4(2.5, -1.0, 2.5, 1.0);
    sums[0] = frac((shifted + shifted.zwzy) / 256);
    sums[1] = frac((shifted + shifted.yzzy) / 256);
    float4 halves = floor(given * 2) / 2;
    sums[2] = halves * halves.yxxx > 0;
}
