// Draws depth as the sun sees it.

#include "scene.hlsli"

float4 vertex(float3 position : POSITION) : SV_Position
{
    return mul(sun_projection, to_world(position));
}

// OpenGL ES needs a pixel shader even where there is only depth to write.
void pixel()
{
}
