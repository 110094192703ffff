// ps_5_1
// A parameter that is an array of resources stands for its argument, whatever their lengths.
Texture2D few[3] : register(t0), many[9] : register(t0, space1), unused[2];
float4 pick(Texture2D any[], uint at) { return any[at].Load(0); }
float4 hand_on(Texture2D two[2], uint at) { return pick(two, at) + two[1].Load(0); }
float4 main(uint at : AT) : SV_Target { return pick(few, at) + hand_on(many, at + 1); }
