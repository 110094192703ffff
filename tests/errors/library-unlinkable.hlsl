// lib_5_0
tbuffer Table { float4 row; } // error X3715: Table
export float4 Read() { return row; }
export void Tell(float x) { printf("%f", x); } // error X4602: printf
export float Middle(float x) { return EvaluateAttributeCentroid(x); } // error X8000: EvaluateAttributeCentroid
