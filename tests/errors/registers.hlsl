// ps_5_0
RWBuffer<float> view : register(t2); // error X3530: t2 => `u0`
cbuffer Wrong : register(c3) { float a; } // error X3530: c3
cbuffer Staged : register(ps, b3) { float b; } // error X3515: b3
cbuffer Mixed { float c : packoffset(c0); float d; } // error X3530: d; => all must have
cbuffer Straddling { float3 e : packoffset(c0.z); } // error X3530: c0
float4 main() : SV_Target { return 0; }
