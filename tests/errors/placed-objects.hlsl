// ps_5_1
struct Vertex { float4 position : SV_Position; };
struct Sink { PointStream<Vertex> points; };
Sink sink; // error X3514: sink
cbuffer Packed { SamplerState state : packoffset(c1); } // error X3591: c1
SamplerState range[2] { { Filter = MIN_MAG_MIP_POINT; } };
float4 main() : SV_Target { return 0; }
