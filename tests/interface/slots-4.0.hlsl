// ps_4_0
// An array is one binding, up to its last element in use.
Texture2D a[4]; Texture2D b[2][3]; SamplerState s[3];
float4 main(float2 p : P) : SV_Target { return a[1].Sample(s[1], p) + b[1][0].Sample(s[1], p); }
