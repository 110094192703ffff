// -T vs_6_0
float4 near, far;

[clipplanes(near, far)]
float4 main(float4 position : POSITION, out float a : A) : SV_Position {
    a = 1;
    return position;
}
