// DXC 1.9 made lost-fast-flag.dxil of this, with -T ps_6_0. It moves the last product into a branch, and drops its `fast`.
float gain;

float total(min16float x)
{
    if (gain > 3) return 0;
    float sum = 0;
    [loop] for (int i = 0; i < 10; i++) sum = sum * gain + x * x;
    return sum;
}

float main(min16float x : X) : SV_Target { return total(x) * 1.5; }
