// ps_4_0
float4 main() : COLOR { return 0; } // error X4502: main => SV_Target
