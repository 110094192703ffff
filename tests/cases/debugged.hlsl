struct Light { float3 direction; float power; };
Light sun;
int count;

float shade(Light light, float3 normal) {
    float facing = dot(light.direction, normal);
    return sqrt(facing) * light.power;
}

float4 main(float3 normal : TEXCOORD) : SV_Target {
    float2x2 turn = { 1, 2, 3, 4 };
    float2 taps[3] = { normal.xy, normal.yz, normal.zx };
    float sum = 0.25;
    for (int i = 0; i < count; i++) {
        taps[i].x += 1;
        sum += shade(sun, normal) * taps[2 - i].x * taps[i].y;
    }
    return float4(mul(turn, normal.xy), sum, 1);
}
