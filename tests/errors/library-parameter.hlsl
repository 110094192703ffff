// lib_5_0
struct Light { float3 at; };
export float3 Place(Light light) // error X3710: light => scalars, vectors and matrices
{
    return light.at;
}
