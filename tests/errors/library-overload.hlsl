// lib_4_0
export float Twice(float x) { return 2 * x; }
export float2 Twice(float2 x) { return 2 * x; } // error X3718: Twice
