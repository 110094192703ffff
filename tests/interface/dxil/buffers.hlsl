// -T ps_6_0
struct Base { float b; };
struct Derived : Base { float3 d; row_major float2x3 m; float1 one; };
struct Empty {};
struct Mixed { float a; min16float b; float c; uint low : 3; uint high : 5; };

float loose;
float4 placed : register(c3);
cbuffer Precision { float a; min16float b; min16int c; float d; Mixed mixed; min16float e[2]; float f; Empty empty; float g; };
cbuffer Shapes { Derived derived; float after; double3 wide; float grid[2][3]; int64_t2 longs; bool flag; float2x2 square; };
cbuffer Rows { min16float low; float between[2]; float high; bool2x2 flags; float last; };
cbuffer Placed { float x : packoffset(c1.y); float y : packoffset(c0); };
StructuredBuffer<Derived> elements;
StructuredBuffer<float4x3> matrices;

float4 main() : SV_Target { return loose + g + after + last + x + elements[0].one + matrices[0][0].x; }
