// -T ps_6_0 -flegacy-resource-reservation -auto-binding-space 2
Texture2D unused[2] : register(t0, space2);
Texture2D used, other : register(space1);

float4 main() : SV_Target { return used[uint2(0, 0)] + other[uint2(0, 0)]; }
