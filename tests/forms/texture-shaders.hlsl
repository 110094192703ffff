// tx_1_0
//+ tx_1_0 mov oC0.xy, vPos.xy mov oC0.zw, vPSize.xy // approximately 2 instructions used
float4 main(float2 p : POSITION, float2 size : PSIZE) : COLOR { return float4(p, size); }

// tx_1_0
//+ $u c0 1
//+ k c5 1
//+ mul r0, vPos.x, c5
float4 k : register(c5);
float4 main(float2 p : POSITION, uniform float4 u) : COLOR { return p.x * k + u; }

// tx_1_0
//+ noise oC0.x, vPos.x
//- oC0.y
float main(float3 p : POSITION) : COLOR { return noise(p.x); }

// tx_1_0
//! X4502
float4 main(float2 p : POSITION, float unused : TEXCOORD0) : COLOR { return p.x; }

// tx_1_0
//! X4502
float4 main(float2 p : POSITION) : COLOR1 { return p.x; }

// tx_1_0
//! X3511
int n;
float4 main(float2 p : POSITION) : COLOR { float r = 1; for (int i = 0; i < n; i++) r *= p.x; return r; }

// fx_2_0
//! X3041
float4 f(float2 p : POSITION) : COLOR { return p.x; }
technique { pass { PixelShader = compile tx_1_0 f(); } }
