// cs_5_0
//+ enableDoublePrecisionFloatOps
StructuredBuffer<double> source;
RWStructuredBuffer<double> copy;
[numthreads(1, 1, 1)] void main(uint3 id : SV_DispatchThreadID) { copy[id.x] = source[id.x]; }

// cs_5_0
//- enableDoublePrecisionFloatOps
RWStructuredBuffer<double> result;
[numthreads(1, 1, 1)] void main(uint3 id : SV_DispatchThreadID) { result[id.x] = 1.5; }

// ps_5_0
//- enableMinimumPrecision
Texture2D<min16float4> image;
float4 main() : SV_Target { float w, h; image.GetDimensions(w, h); return w; }

// ps_5_0
//+ enableMinimumPrecision
StructuredBuffer<min16float> values;
float4 main() : SV_Target { return values[0]; }

// ps_5_0
//! X4582
Texture2D<uint> depths;
SamplerComparisonState less;
float4 main() : SV_Target { return depths.SampleCmpLevelZero(less, 0, 0); }

// ps_5_0
//! X4539
Texture2DMS<float4, 33> samples;
float4 main() : SV_Target { return samples.Load(0, 1); }

// cs_5_0
//! X4611
RasterizerOrderedBuffer<float> ordered;
[numthreads(1, 1, 1)] void main() { ordered[0] = 1; }

// ps_5_0
//! X3662
RWBuffer<float> places : register(u1);
Texture2D image;
SamplerState smooth;
float4 main(float2 uv : UV) : SV_Target { [branch] if (uv.x > 0) uv.y = places[0]; return image.Sample(smooth, uv); }

// ps_5_0
//+ deriv_rtx
RWBuffer<float> places : register(u1);
float4 main(float x : X) : SV_Target { float2 pair = float2(places[0], x) * 2; return ddx(pair.y) + pair.x; }

// ps_4_0
//+ r0.xyzx, t0.xyzw, s0, r0.w
TextureCube sky;
SamplerState smooth;
float4 main(float4 v : V) : SV_Target { return sky.SampleLevel(smooth, -v.xyz, -v.w); }

// ps_5_0
//+ struct <unnamed>::<unnamed>::<unnamed>
cbuffer Frame { struct { struct { struct { float x; } c; } b; } a; }
float4 main() : SV_Target { return a.b.c.x; }

// ps_5_0
//+ s0, l(15.990000)
//+ s0, l(-16.000000)
Texture2D t; SamplerState s;
float4 main(float2 uv : T) : SV_Target { return t.SampleBias(s, uv, 20) + t.SampleBias(s, uv, -17); }
