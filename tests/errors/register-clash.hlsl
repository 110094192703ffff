// ps_5_0
Texture2D first : register(t0);
Texture2D idle : register(t0);
Texture2D second : register(t0); // error X4500: second => `first`
float4 main(float2 p : P) : SV_Target { return first[p] + second[p]; }
