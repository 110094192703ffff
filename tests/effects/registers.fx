// fx_2_0
// Each element of an array starts a register, as does each column of a matrix; a row-major element goes by rows.
float weights[3];
float3 points[2];
float4x3 bones[2];
row_major float2x3 rows[2];
row_major float3x2 lone;

technique
{
    pass
    {
        VertexShaderConstant[0] = (weights);
        VertexShaderConstant[4] = <points>;
        VertexShaderConstant[8] = (bones);
        VertexShaderConstant[16] = (rows);
        VertexShaderConstant[20] = (lone);
        VertexShaderConstant[24] = { 1, 2, 3, 4, 5 };
    }
}
