// fx_5_0
interface Light { float3 colour(); };
class Lamp : Light { float3 glow; float3 colour() { return glow; } };
Lamp lamps[2];
Light key = lamps[1];
RWStructuredBuffer<uint> counts;

[numthreads(8, 1, 1)] void count(uint id : SV_DispatchThreadID) { counts[id] = id; }
float4 place(float4 at : POSITION) : SV_Position { return at; }
float4 paint(Light light) : SV_Target { return light.colour().rgbb; }

PixelShader lit = BindInterfaces(CompileShader(ps_5_0, paint()), lamps[0]);

technique11 Count { pass { SetComputeShader(CompileShader(cs_5_0, count())); } }

fxgroup Scene < string about = "two streams"; >
{
    technique11 Draw
    {
        pass
        {
            SetGeometryShader(ConstructGSWithSO(CompileShader(vs_5_0, place()), "SV_Position", NULL, NULL, NULL, 0));
            SetPixelShader(lit);
        }
    }
}
