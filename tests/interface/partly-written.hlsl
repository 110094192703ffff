// vs_5_0
// Lanes that are never set are never written.
struct Output { float4 position : SV_Position; float4 a : A; float2 b : B; };
Output main() { Output output; output.position = 1; output.a.xy = 1; return output; }
