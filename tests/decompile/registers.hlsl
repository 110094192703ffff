// vs_2_0 vs_3_0
// Direct3D 9's three sets of constants, its counted loops and its indices.
struct Light { float3 direction; float4 colour; };
float4x3 bones[8] : register(c40);
Light lights[5];
int light_count;
bool has_fog = true;
float2 fog_range = { 1, 0.25 };
static const float weights[5] = { 0.1, 0.2, 0.4, 0.2, 0.1 };

void main(float4 position : POSITION, float3 normal : NORMAL, float bone : BLENDINDICES, uniform float gain,
          out float4 projected : POSITION, out float4 colour : COLOR, out float2 uv : TEXCOORD3)
{
    int index = abs(bone) * 3;
    projected = float4(mul(position, bones[index]), 1);
    colour = weights[index];
    for (int i = 0; i < light_count; i++) colour += lights[i].colour * max(dot(normal, lights[i].direction), 0);
    [branch] if (has_fog) colour *= fog_range.x + fog_range.y * position.z;
    uv = position.xy * gain;
}
