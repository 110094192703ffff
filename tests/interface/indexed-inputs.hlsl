// ps_5_0
// Every register of a range is declared with the same lanes.
float main(float2 a[3] : A, uint i : I) : SV_Target { return a[2].y + a[i].x; }
