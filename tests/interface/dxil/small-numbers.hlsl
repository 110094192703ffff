// -T ps_6_2 -enable-16bit-types
struct Empty {};
struct Small { half a; half2x2 m; half b; Empty empty; int16_t c; };

cbuffer Constants { half3 a; half b; half c; float d; row_major half1x3 row; uint e; half3x3 m; half f; Small small; half g[2]; half h; };
StructuredBuffer<Small> elements;

float4 main() : SV_Target { return h + elements[0].c; }
