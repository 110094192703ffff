// -T ps_6_0
namespace n { template <typename T> struct B { T a; }; }
struct D : n::B<float2> { float b; };
cbuffer C { D d; };
float4 main() : SV_Target { return d.a.xyxy * d.b; }
