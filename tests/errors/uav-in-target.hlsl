// ps_5_0
RWBuffer<float> log : register(u0); // error X4509: log => use u1
float4 main() : SV_Target { log[0] = 1; return 0; }
