// ps_5_0
int mode;
Texture2D image;

float4 main(float4 v : TEXCOORD) : SV_Target
{
    float kept, fetched, chosen, flattened, unused, covered, carried, sum = 0;
    [branch] if (v.x > 0) kept = v.y; // warning X4000: if => `kept`
    if (v.y > 0) fetched = image.Load(0).r; // warning X4000: if => `fetched`
    switch (mode) { case 0: chosen = v.x; break; case 1: chosen = v.y; break; } // warning X4000: mode => `chosen`

    if (v.z > 0) flattened = v.y;
    [branch] if (v.w > 0) unused = v.y;
    switch (mode & 1) { case 0: covered = v.x; break; case 1: covered = v.y; break; }
    for (int i = 0; i < mode; i++) { [branch] if (v.x > i) carried = v.y; sum += carried; }
    return kept + fetched + chosen + flattened + covered + sum;
}
