// ps_5_0
// Globals with a register come first. In a cbuffer, a `c` register means nothing.
float a : register(c3); float b; float4 c : register(c1); float d : register(vs, c7) : register(ps, c9);
cbuffer Packed { float e : packoffset(c3.y); float4 f : packoffset(c0); }
cbuffer Plain { float g : register(c2); float h; }
cbuffer Untouched { float i; }
float4 main(uniform float j = 3) : SV_Target { return a + e + g + j; }
