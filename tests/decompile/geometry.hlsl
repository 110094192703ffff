// gs_5_0 gs_6_0
struct Corner { float4 position : SV_Position; float2 uv : UV; };
struct Layered { float4 position : SV_Position; uint layer : SV_RenderTargetArrayIndex; };
struct Logged { float3 value : VALUE; uint id : ID; };

[maxvertexcount(6)] [instance(2)]
void main(triangle Corner corners[3], uint id : SV_PrimitiveID, uint instance : SV_GSInstanceID,
          inout PointStream<Layered> drawn, inout PointStream<Logged> logged)
{
    [loop] for (uint i = 0; i <= id % 3; i++)
    {
        Layered layered = { corners[i].position, instance };
        drawn.Append(layered);
    }
    drawn.RestartStrip();
    Logged entry = { corners[1].uv, 2, id };
    logged.Append(entry);
}
