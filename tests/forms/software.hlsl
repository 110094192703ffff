// vs_2_sw
//+ rep i100
//+ if b100
//+ c5000
float4 k : register(c5000);
bool b : register(b100);
int n : register(i100);
float4 main(float4 p : POSITION) : POSITION { for (int i = 0; i < n; i++) p *= p; [branch] if (b) p = sin(p); return p * k; }
