// ps_5_0
Texture2D image;
SamplerState idle : register(t1);
SamplerState used : register(t2); // error X4509: used => no `s` register
float4 main(float2 p : P) : SV_Target { return image.Sample(used, p) + 0 * image.Sample(idle, p); }
