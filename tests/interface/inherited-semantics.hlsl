// vs_5_0
// Members that inherit a semantic and share a register are one element.
struct Members { float a; float b; uint c; float3 d; float e; };
Members main(Members input : IN) : OUT { return input; }
