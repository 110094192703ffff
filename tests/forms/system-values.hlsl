// gs_5_0
//+ dcl_input_siv v[1][0].xyzw, position dcl_input v[1][1].x dcl_input v[1][2].x dcl_input vGSInstanceID dcl_input vPrim
struct Corner { float4 at : SV_Position; float clip : SV_ClipDistance; uint layer : SV_RenderTargetArrayIndex; };
[maxvertexcount(1)]
void main(point Corner p[1], uint id : SV_PrimitiveID, uint n : SV_GSInstanceID, inout PointStream<Corner> s) { s.Append(p[0]); }

// gs_5_0
//+ dcl_output_sgv o1.x, primitive_id dcl_output_siv o1.y, rendertarget_array_index dcl_output_sgv o2.x, is_front_face
struct Corner { float4 at : SV_Position; uint id : SV_PrimitiveID; uint layer : SV_RenderTargetArrayIndex; uint front : SV_IsFrontFace; };
[maxvertexcount(1)]
void main(point float4 p[1] : SV_Position, inout PointStream<Corner> s) { Corner c = { p[0], 1, 2, 3 }; s.Append(c); }

// gs_5_0
//+ dcl_indexrange v[1][0].w 3
struct Corner { float4 rows[3] : R; };
uint n;
[maxvertexcount(1)]
void main(point Corner p[1], inout PointStream<Corner> s) { s.Append((Corner)p[0].rows[n].w); }

// ps_4_0 1000
//+ dcl_input_ps_sgv constant v0.y, is_front_face
float4 main(uint plain : A, int side : VFACE) : COLOR { return side > 0 ? plain : 2; }

// ps_4_0 1000
//+ dcl_input_ps_sgv constant v0.y, is_front_face
float4 main(uint plain : A, bool side : VFACE) : COLOR { return side ? plain : 2; }

// ps_5_0
//! X4576
float4 main(bool front : SV_IsFrontFace, uint id : SV_PrimitiveID) : SV_Target { return 1; }

// vs_5_0
//! X8000
struct Corner { uint layer : SV_RenderTargetArrayIndex; uint instance : SV_InstanceID; };
Corner main() { return (Corner)1; }

// hs_5_0
//+ no Input
struct Factors { float edge[2] : SV_TessFactor; };
Factors factors(float unused : SV_ClipDistance) { return (Factors)1; }
[domain("isoline")] [partitioning("integer")] [outputtopology("line")] [outputcontrolpoints(1)] [patchconstantfunc("factors")]
float4 main(float4 unused : SV_Position) : P { return 1; }

// hs_5_0
//! X8000
struct Large { float4 rows[32] : R; };
struct Factors { float edge[2] : SV_TessFactor; };
Factors factors() { return (Factors)1; }
[domain("isoline")] [partitioning("integer")] [outputtopology("line")] [outputcontrolpoints(32)] [patchconstantfunc("factors")]
Large main() { return (Large)1; }

// ds_5_0
//! X4555
struct Factors { float edge[2] : SV_TessFactor; };
[domain("isoline")] float4 main(Factors f, float3 at : SV_DomainLocation) : P { return at.z; }

// ps_5_0
//! X8000
float4 main(nointerpolation float4 flat : T) : SV_Target { return EvaluateAttributeAtSample(flat, 1); }

// ps_5_0
//- eval_
float4 main(nointerpolation float4 flat : T) : SV_Target { float4 unused = EvaluateAttributeCentroid(flat); return 1; }

// vs_5_0
//+ dcl_constantbuffer CB0[1]
float4 plane;
[clipplanes(plane)] float4 main() : SV_Position { return 0; }
