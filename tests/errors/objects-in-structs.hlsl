// ps_4_0
struct Named { float value; string name; };
Named named; // error X3090: named
float4 main() : SV_Target { return named.value; }
