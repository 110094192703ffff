// ps_5_0
// Matrices are stored column by column, and true is all ones.
struct Mixed { float2x2 m; int i; bool b; };
float2x3 a = { 1, 2, 3, 4, 5, 6 };
row_major float2x3 b = { 1, 2, 3, 4, 5, 6 };
Mixed c = { 1, 2, 3, 4, 5.5, 2 };
float d[2] = { 1, 2 };
double e = 1;
float4 main() : SV_Target { return a._11; }
