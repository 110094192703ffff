// ps_5_0
// Nothing straddles a register, and each array, struct and matrix starts one, even an array of textures.
struct Inner { float x; };
float a; float2 b[2]; float c; Inner inner; float d;
float2x3 columns; float e; row_major float2x3 rows; float f;
double wide; float g; double3 wider; Texture2D objects[2]; float h;
min16float small; min16int other; float full;
float4 main() : SV_Target { return a + b[1].y + rows._23; }
