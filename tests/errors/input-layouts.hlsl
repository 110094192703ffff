// ps_5_0
float4 main(float2 plain : A, float2x1 column : A,
    row_major float1x2 row : A) : SV_Target { return 0; } // error X3536: row : => laid out
