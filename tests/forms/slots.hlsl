// hs_5_0
//+ C cbuffer NA NA cb0
//+ A cbuffer NA NA cb1
//+ B cbuffer NA NA cb2
cbuffer A { float a; } cbuffer B { float b; } cbuffer C { float c; }
struct Factors { float edge[2] : SV_TessFactor; };
Factors factors() { return (Factors)(a + b + c); }
[domain("isoline")] [partitioning("integer")] [outputtopology("line")] [outputcontrolpoints(1)] [patchconstantfunc("factors")]
float4 main() : P { return c; }

// hs_5_0
//+ C cbuffer NA NA cb0
//+ A cbuffer NA NA cb1
//+ B cbuffer NA NA cb2
cbuffer A { float a; } cbuffer B { float b; } cbuffer C { float c; }
struct Factors { float edge[2] : SV_TessFactor; };
Factors factors() { Factors f = { sin(c), a * b }; return f; }
[domain("isoline")] [partitioning("integer")] [outputtopology("line")] [outputcontrolpoints(1)] [patchconstantfunc("factors")]
float4 main() : P { return 1; }

// hs_5_0
//+ B cbuffer NA NA cb0
//+ C cbuffer NA NA cb1
//+ A cbuffer NA NA cb2
cbuffer A { float a; } cbuffer B { float b; } cbuffer C { float c; }
struct Factors { float edge[2] : SV_TessFactor; float more : M; };
Factors factors() { Factors f; f.more = sin(c); f.edge[0] = f.more * a; f.edge[1] = b; return f; }
[domain("isoline")] [partitioning("integer")] [outputtopology("line")] [outputcontrolpoints(1)] [patchconstantfunc("factors")]
float4 main() : P { return 1; }

// hs_5_1
//+ A cbuffer NA NA CB0 cb0
cbuffer A { float a; } cbuffer B { float b; } cbuffer C { float c; }
struct Factors { float edge[2] : SV_TessFactor; };
Factors factors() { return (Factors)a; }
[domain("isoline")] [partitioning("integer")] [outputtopology("line")] [outputcontrolpoints(1)] [patchconstantfunc("factors")]
float4 main() : P { return b; }

// ps_5_0
//+ Late cbuffer NA NA cb3
//+ Table tbuffer NA NA t3
//+ image texture float4 2d t6
cbuffer Late : register(b3[2]) { float4 v; }
tbuffer Table : register(t3[2]) { float4 w; }
Texture2D image : register(t4[2]);
float4 main() : SV_Target { return v + w + image.Load(0); }

// ps_5_1
//+ Late cbuffer NA NA CB0 cb5
cbuffer Late : register(b3[2]) { float4 v; }
float4 main() : SV_Target { return v; }

// ps_5_0 18
//+ row_major float4x4 m;
float4x4 m;
float4 main() : SV_Target { return m[1]; }

// ps_5_1
//+ CB0[0:3][1], dynamicIndexed
struct Look { float4 tint; };
ConstantBuffer<Look> looks[4] : register(b0);
float4 main(uint n : N) : SV_Target { return looks[n].tint; }

// cs_5_0
//+ dcl_tgsm_structured g0, 4, 2 dcl_tgsm_structured g1, 4, 3
//+ dcl_input vThreadIDInGroup.x dcl
groupshared uint first[2], second[3];
RWBuffer<uint> result;
[numthreads(2, 1, 1)] void main(uint3 id : SV_GroupThreadID)
{ second[id.x] = id.x; first[id.x] = id.x; GroupMemoryBarrierWithGroupSync(); result[id.x + id.z] = second[1] + first[1]; }

// hs_5_0
//+ A cbuffer NA NA cb0
//+ B cbuffer NA NA cb1
//+ C cbuffer NA NA cb2
cbuffer A { float a; } cbuffer B { float b; } cbuffer C { float c; }
struct Factors { float edge[2] : SV_TessFactor; float more : M; };
Factors factors() { Factors f = { c, b, a }; if (c > 9) f = (Factors)0; return f; }
[domain("isoline")] [partitioning("integer")] [outputtopology("line")] [outputcontrolpoints(1)] [patchconstantfunc("factors")]
float4 main() : P { return 1; }

// hs_5_0
//+ C cbuffer NA NA cb0
//+ A cbuffer NA NA cb1
//+ B cbuffer NA NA cb2
cbuffer A { float a; } cbuffer B { float b; } cbuffer C { float c; }
struct Factors { float edge[2] : SV_TessFactor; float more : M; };
Factors factors() { if (c > 0) return (Factors)0; Factors f = { c, b, a }; return f; }
[domain("isoline")] [partitioning("integer")] [outputtopology("line")] [outputcontrolpoints(1)] [patchconstantfunc("factors")]
float4 main() : P { return 1; }

// hs_5_0
//+ C cbuffer NA NA cb0
//+ A cbuffer NA NA cb1
//+ B cbuffer NA NA cb2
cbuffer A { float2 a; } cbuffer B { float3 b; } cbuffer C { float c; }
struct Corner { float3 at : P; };
struct Factors { float edge[3] : SV_TessFactor; float inside : SV_InsideTessFactor; };
Factors factors(InputPatch<Corner, 3> p)
{ Factors f; f.edge[0] = f.edge[1] = f.edge[2] = lerp(a.x, a.y, dot(p[0].at, b)); f.inside = c; return f; }
[domain("tri")] [partitioning("integer")] [outputtopology("point")] [outputcontrolpoints(3)] [patchconstantfunc("factors")]
Corner main(InputPatch<Corner, 3> p, uint n : SV_OutputControlPointID) { return p[n]; }

// ps_5_0
//+ interface I a; // Offset: 0 Size: 1
//+ interface I b; // Offset: 1 Size: 1
interface I { float f(); }; class A : I { float f() { return 1; } }; class B : I { float f() { return 2; } };
I a, b;
float4 main() : SV_Target { b.f(); return a.f() + b.f(); }
