// vs_4_1
//+ dcl_globalFlagsnone
float4 a, b;
float4 main(float4 p : P) : SV_Position { precise float4 r = p * a + b; return r; }

// vs_4_1
//- refactoringAllowed
void main(float4 p : P, precise out float4 o : SV_Position) { o = p; }

// vs_4_1
//+ dcl_globalFlags refactoringAllowed
float4 main(float4 p : P) : SV_Position { precise float two = 2; return p * two; }

// vs_4_0
//+ dcl_globalFlags enableRawAndStructuredBuffers
StructuredBuffer<float> scale;
float4 main(float4 p : P) : SV_Position { precise float4 r = p * scale[0]; return r; }

// ps_4_0
//+ , l(8)
//+ , l(16)
//+ , l(24)
uint packed;
float4 main() : SV_Target { return float4(packed & 255, packed >> 8 & 255, packed >> 16 & 255, packed >> 24); }

// cs_4_0
//! X3512
struct Row { uint words[4]; };
groupshared Row rows[64];
RWStructuredBuffer<uint> result;
[numthreads(64, 1, 1)] void main(uint i : SV_GroupIndex, uint3 id : SV_DispatchThreadID)
{ rows[i].words[id.y] = id.x; GroupMemoryBarrierWithGroupSync(); result[id.x] = rows[63 - i].words[1]; }

// cs_4_0
//! X4590
struct Row { uint words[12]; };
groupshared Row rows[341];
RWStructuredBuffer<uint> result;
[numthreads(341, 1, 1)] void main(uint i : SV_GroupIndex, uint3 id : SV_DispatchThreadID)
{ rows[i].words[0] = id.x; GroupMemoryBarrierWithGroupSync(); result[id.x] = rows[id.y].words[0]; }

// cs_4_0
//+ dcl_tgsm_structured g0, 48, 340
struct Row { uint words[12]; };
groupshared Row rows[340];
RWStructuredBuffer<uint> result;
[numthreads(340, 1, 1)] void main(uint i : SV_GroupIndex, uint3 id : SV_DispatchThreadID)
{ rows[i].words[0] = id.x; GroupMemoryBarrierWithGroupSync(); result[id.x] = rows[id.y].words[0]; }

// cs_4_0
//- dcl_tgsm
groupshared uint mine;
RWStructuredBuffer<uint> result;
[numthreads(1, 1, 1)] void main(uint3 id : SV_DispatchThreadID)
{ mine = id.x; GroupMemoryBarrierWithGroupSync(); result[id.x] = mine; }

// cs_4_0
//+ dcl_thread_group 2, 2, 2
[numthreads(2, 2, 2)] void main() {}

// ps_4_1
//! X4615
[RootSignature("")] float4 main() : SV_Target { return 1; }

// gs_4_1
//! X3514
struct Corner { float4 at : SV_Position; };
[instance(1)] [maxvertexcount(1)] void main(point Corner p[1], inout PointStream<Corner> s) { s.Append(p[0]); }

// ps_4_0
//! X3651
double unused;
float4 main() : SV_Target { return 1; }

// ps_4_1
//! X3535
float4 main(uint status : S) : SV_Target { return CheckAccessFullyMapped(status); }

// ps_4_1
//! X3535
float4 main(uint4 a : A) : SV_Target { return AddUint64(a, a); }

// vs_4_0
//! X4532
Texture2DMS<float4, 4> samples;
float4 main() : SV_Position { return samples.Load(0, 1); }

// ps_4_0
//! X4539
TextureCubeArray cubes;
float4 main() : SV_Target { uint w, h, n; cubes.GetDimensions(w, h, n); return w; }

// ps_4_1
//- vCoverage
float4 main(uint unused : SV_Coverage) : SV_Target { return 1; }

// ps_4_1
//! X4502
float4 main(uint coverage : SV_Coverage) : SV_Target { return coverage; }
