// ps_5_0
// Bases, unnamed and empty structs, and the tight layout of a structured buffer.
struct Base { float x; };
struct Derived : Base { float y; };
struct Record { float a; double b; struct { int c; } inner; struct {} empty; float2x3 m; };
Derived derived;
StructuredBuffer<Record> records;
float4 main() : SV_Target { return derived.y + records[0].a; }
